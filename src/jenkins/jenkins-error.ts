/**
 * - `refused`: the address turned the connection down. `unconnected`: no connection opened for another reason. In both
 *   cases nothing was sent.
 * - `unanswered`: the request may have arrived.
 * - `status`: a response came, with a status that the caller didn't expect.
 * - `garbled`: a response came that is not Jenkins'.
 */
export type JenkinsErrorKind = 'refused' | 'unconnected' | 'unanswered' | 'status' | 'garbled';

/** A request to a controller that failed. */
export class JenkinsError extends Error {
  /** The permission, such as `Job/Build`, for lack of which the request was refused. */
  missingPermission?: string;

  constructor(
    readonly kind: JenkinsErrorKind,
    message: string,
    readonly status = 0,
    /** The response has Jenkins' own headers or words, so it did not come from a proxy. */
    readonly fromJenkins = false,
    /** The response is the page that Jenkins shows while it starts. */
    readonly starting = false,
    /** The response said why the request was refused, and the message repeats that. */
    readonly hasReason = false,
  ) {
    super(message);
  }

  /** For a request to one of the hook's routes: its Groovy threw, and would do so again. */
  get isHookFault(): boolean {
    return this.status === 500 && this.fromJenkins && !this.starting;
  }

  /** The request provably had no effect. */
  get hadNoEffect(): boolean {
    if (this.kind !== 'status') return this.kind === 'refused' || this.kind === 'unconnected';
    return this.status >= 500 ? this.fromJenkins : ![408, 499].includes(this.status) && this.status >= 300;
  }
}

/** No connection opened, because a TLS certificate was not accepted. */
export class CertificateError extends JenkinsError {
  constructor(message: string) {
    super('unconnected', message);
  }
}
