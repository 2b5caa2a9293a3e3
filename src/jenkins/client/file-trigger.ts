import { randomUUID } from 'node:crypto';
import { JenkinsError } from '../jenkins-error';
import type { JenkinsHttp, JenkinsResponse } from './jenkins-http';

const TIMEOUT_MS = 6 * 3_600_000;
/**
 * Jenkins takes a form that breaks off for an empty one, and would start the job with its defaults. So the query has a
 * delay that Jenkins refuses, and only a whole form overrides it.
 */
const UNLESS_WHOLE = 'delay=incomplete';

export interface TriggerFile {
  parameter: string;
  name: string;
  /** It is called again if the request is repeated. */
  read: () => AsyncIterator<Buffer>;
}

type Fields = [string, string][];

/** As a word of RFC 2047, which is the one way in which every version of Jenkins takes any character. */
const headerText = (text: string) =>
  /^[\w./-]*$/.test(text) ? text : `=?UTF-8?B?${Buffer.from(text).toString('base64')}?=`;

/**
 * A trigger that sends its files first, and stays open until it is given its fields. It can start nothing before that,
 * so a long upload that breaks off leaves no doubt about the build.
 */
export class FileTrigger {
  /** Resolves once the files are sent. If it rejects, the trigger had no effect. */
  readonly filesSent: Promise<void>;
  private readonly boundary = randomUUID();
  private readonly response: Promise<JenkinsResponse>;
  private readonly fields: Promise<Fields | null>;
  private giveFields!: (fields: Fields | null) => void;
  /** What reading a file threw, which is no fault of the controller. */
  private readError?: Error;

  constructor(
    http: JenkinsHttp,
    path: string,
    private readonly files: TriggerFile[],
  ) {
    this.fields = new Promise((resolve) => (this.giveFields = resolve));
    let onFilesSent!: () => void;
    const sent = new Promise<void>((resolve) => (onFilesSent = resolve));
    this.response = http.post(`${path}?${UNLESS_WHOLE}`, {
      stream: { type: `multipart/form-data; boundary=${this.boundary}`, open: () => this.body(onFilesSent) },
      pool: 'downloads',
      timeoutMs: TIMEOUT_MS,
      expect: [303],
    });
    const answeredEarly = this.response.then(
      ({ statusCode }) =>
        Promise.reject(new JenkinsError('garbled', `HTTP ${statusCode} before the files had arrived`)),
      (error: Error) => Promise.reject(this.readError ?? error),
    );
    this.filesSent = Promise.race([sent, answeredEarly]);
  }

  finish(fields: Fields): Promise<JenkinsResponse> {
    this.giveFields([...fields, ['delay', '0sec']]);
    return this.response;
  }

  /** Breaks the request off, unless it was finished. */
  abandon(): void {
    this.giveFields(null);
  }

  private async *body(onFilesSent: () => void): AsyncGenerator<Buffer | string> {
    const head = (name: string, rest: string) =>
      `--${this.boundary}\r\nContent-Disposition: form-data; name="${headerText(name)}"${rest}\r\n\r\n`;
    for (const file of this.files) {
      yield head(file.parameter, `; filename="${headerText(file.name)}"\r\nContent-Type: application/octet-stream`);
      yield* this.bytesOf(file);
      yield '\r\n';
    }
    onFilesSent();
    const fields = await this.fields;
    if (!fields) throw new Error('the trigger was abandoned');
    // Jenkins reads a field that names no charset as ISO-8859-1.
    for (const [name, value] of fields)
      yield `${head(name, '\r\nContent-Type: text/plain; charset=UTF-8')}${value}\r\n`;
    yield `--${this.boundary}--\r\n`;
  }

  /** Catches only around `next`, as a connection that breaks is thrown in at the `yield`. */
  private async *bytesOf({ read }: TriggerFile): AsyncGenerator<Buffer> {
    for (const pieces = read(); ;) {
      const next = await pieces.next().catch((error: Error) => Promise.reject((this.readError = error)));
      if (next.done) return;
      yield next.value;
    }
  }
}
