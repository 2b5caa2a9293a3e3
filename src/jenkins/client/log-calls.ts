import { JenkinsError } from '../jenkins-error';
import { executionPath, type ExecutionRef } from '../syntax/job-name';
import { type JenkinsHttp, type JenkinsResponse, responseBytes, responseHeader } from './jenkins-http';

/** How far a log has been read. Jenkins' offsets count its stored bytes, notes included, and the text has none. */
export interface LogCursor {
  /** A stored offset at which a line begins. */
  anchor: number;
  /** How many bytes of text after the anchor have been read. */
  taken: number;
  /** The stored length when the text was last read to its end. It may lie inside an unfinished line. */
  length: number;
}

export const LOG_START: LogCursor = { anchor: 0, taken: 0, length: 0 };

export interface LogPiece {
  bytes: Buffer;
  /** The cursor after these bytes. */
  cursor: LogCursor;
}

const NEWLINE = 10;
const TRAILER_BYTES = 1024;
const TIMEOUT_MS = 600_000;

/** Yields the `text` part of a multipart response, and returns the stored length from its `meta` part. */
async function* textPart(response: JenkinsResponse, boundary: string): AsyncGenerator<Buffer, number> {
  let buffered = Buffer.alloc(0);
  let inText = false;
  for await (const piece of responseBytes(response)) {
    buffered = Buffer.concat([buffered, piece]);
    if (!inText) {
      const headersEnd = buffered.indexOf('\r\n\r\n');
      if (headersEnd < 0) continue;
      buffered = buffered.subarray(headersEnd + 4);
      inText = true;
    }
    if (buffered.length > TRAILER_BYTES) yield buffered.subarray(0, -TRAILER_BYTES);
    buffered = buffered.subarray(-TRAILER_BYTES);
  }
  const textEnd = buffered.indexOf(`\r\n--${boundary}`);
  const length = /"end":\s*(\d+)/.exec(buffered.subarray(textEnd).toString())?.[1];
  if (textEnd < 0 || !length) throw new JenkinsError('garbled', 'a log that was cut short');
  if (textEnd > 0) yield buffered.subarray(0, textEnd);
  return Number(length);
}

/** Reads logs without the gaps that plain `progressiveText` leaves: it counts an unfinished line, yet doesn't send it. */
export class LogCalls {
  /**
   * Whether the controller sends logs in multipart form. Older versions don't, and their logs are read whole each time.
   */
  private streams = true;

  constructor(private readonly http: JenkinsHttp) {}

  /** Yields the text after `cursor`. Until `finished`, that is whole lines only. */
  async *read(ref: ExecutionRef, cursor: LogCursor, finished: boolean): AsyncGenerator<LogPiece> {
    if (this.streams && cursor.length > cursor.anchor) {
      // If the last byte counted was a newline, nothing was held back, and the anchor can move up to it.
      const text = await this.progressive(ref, cursor.length - 1);
      const first = await text?.next();
      if (text && first && !first.done && first.value[0] === NEWLINE) {
        return yield* this.after(
          { anchor: cursor.length, taken: 0, length: cursor.length },
          text,
          0,
          first.value.subarray(1),
        );
      }
      await text?.return(0);
    }
    const text = this.streams || cursor.anchor > 0 ? await this.progressive(ref, cursor.anchor) : null;
    yield* this.after(cursor, text ?? this.whole(ref, finished), cursor.taken);
  }

  private async *after(
    from: LogCursor,
    text: AsyncGenerator<Buffer, number>,
    skip: number,
    first?: Buffer,
  ): AsyncGenerator<LogPiece> {
    // The length is known only at the end; until then a reader that resumes must start at the anchor.
    let cursor = { ...from, length: from.anchor };
    try {
      let next = first ? { done: false as const, value: first } : await text.next();
      for (; !next.done; next = await text.next()) {
        const bytes = next.value.subarray(skip);
        skip = Math.max(0, skip - next.value.length);
        cursor = { ...cursor, taken: cursor.taken + bytes.length };
        if (bytes.length > 0) yield { bytes, cursor };
      }
      yield { bytes: Buffer.alloc(0), cursor: { ...cursor, length: next.value } };
    } finally {
      await text.return(0);
    }
  }

  private async progressive(ref: ExecutionRef, start: number): Promise<AsyncGenerator<Buffer, number> | null> {
    const response = await this.http.send(`${executionPath(ref)}/logText/progressiveText?start=${start}`, {
      pool: 'logs',
      accept: 'multipart/form-data',
      timeoutMs: TIMEOUT_MS,
    });
    const boundary = /boundary="?([^";]+)/.exec(responseHeader(response, 'content-type') ?? '')?.[1];
    if (boundary) return textPart(response, boundary);
    await response.body.dump().catch(() => undefined);
    if (start > 0 || !responseHeader(response, 'x-text-size'))
      throw new JenkinsError('garbled', 'an answer that is not a log');
    this.streams = false;
    return null;
  }

  private async *whole(ref: ExecutionRef, finished: boolean): AsyncGenerator<Buffer, number> {
    let unfinished: Buffer[] = [];
    for await (const piece of responseBytes(
      await this.http.send(`${executionPath(ref)}/consoleText`, { pool: 'logs', timeoutMs: TIMEOUT_MS }),
    )) {
      const end = finished ? piece.length : piece.lastIndexOf(NEWLINE) + 1;
      if (end > 0) {
        yield Buffer.concat([...unfinished, piece.subarray(0, end)]);
        unfinished = [];
      }
      unfinished.push(piece.subarray(end));
    }
    return 0;
  }
}
