/**
 * - `refused`: the address turned the connection down. `unconnected`: no connection opened for another reason. In both
 *   cases nothing was sent.
 * - `unanswered`: the request may have arrived.
 * - `status`: an answer came, with a status that the caller didn't expect.
 * - `garbled`: an answer came that is not Jenkins'.
 */
export type JenkinsErrorKind = 'refused' | 'unconnected' | 'unanswered' | 'status' | 'garbled';

export class JenkinsError extends Error {
  constructor(
    readonly kind: JenkinsErrorKind,
    message: string,
    readonly status = 0,
    /** The answer bears Jenkins' own marks, so it is not a proxy's. */
    readonly fromJenkins = false,
    /** It is the page that Jenkins shows while it loads. */
    readonly starting = false,
  ) {
    super(message);
  }

  /** The request provably had no effect. */
  get hadNoEffect(): boolean {
    if (this.kind !== 'status') return this.kind === 'refused' || this.kind === 'unconnected';
    return this.status >= 500 ? this.fromJenkins : ![408, 499].includes(this.status) && this.status >= 300;
  }
}
