import { JenkinsError } from '../jenkins-error';
import { executionPath, type ExecutionRef } from '../syntax/job-name';
import { type JenkinsHttp, type JenkinsResponse, responseBytes, responseHeader } from './jenkins-http';
import { isOlderThan } from './jenkins-version';
import { PlainLogDecoder } from './plain-log';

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
const PROBE_BYTES = 512;
const TIMEOUT_MS = 600_000;
/** A plain response has up to 10,000 line ends of a running build. A stored CRLF is two of them, and we count it as one. */
const FULL_PAGE_LINES = 4999;
/** In the plain form of older versions, `X-Text-Size` is where the response ends. It became the log's length after LTS 2.492. */
const COUNTS_UNSENT_TEXT = '2.493';

const boundaryOf = (response: JenkinsResponse) =>
  /boundary="?([^";]+)/.exec(responseHeader(response, 'content-type') ?? '')?.[1];

const discard = (response: JenkinsResponse) => response.body.dump().catch(() => undefined);

function textSizeOf(response: JenkinsResponse): number {
  const size = responseHeader(response, 'x-text-size') ?? '';
  if (/^\d{1,15}$/.test(size)) return Number(size);
  void discard(response);
  throw new JenkinsError('garbled', 'an answer that is not a log');
}

/** Reads only the beginning of a plain response. */
async function leadingEmptyLines(response: JenkinsResponse): Promise<number> {
  let text = '';
  for await (const piece of responseBytes(response)) {
    text += piece.toString('latin1');
    if (text.length >= PROBE_BYTES) break;
  }
  return (/^(\r\n)*/.exec(text.slice(0, PROBE_BYTES))?.[0].length ?? 0) / 2;
}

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

/** Reads logs without the gaps that `progressiveText` leaves: it counts an unfinished line, yet doesn't send it. */
export class LogCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /** Yields the text after `cursor`. While the execution runs, that is whole lines only. */
  async *read(ref: ExecutionRef, cursor: LogCursor): AsyncGenerator<LogPiece> {
    if (cursor.length > cursor.anchor) {
      // If the last byte counted was a newline, nothing was held back, and the anchor can move up to it.
      const response = await this.progressive(ref, cursor.length - 1);
      const boundary = boundaryOf(response);
      const text = boundary ? textPart(response, boundary) : null;
      const first = await text?.next();
      if (text && first && !first.done && first.value[0] === NEWLINE) {
        return yield* this.after(
          { anchor: cursor.length, taken: 0, length: cursor.length },
          text,
          0,
          first.value.subarray(1),
        );
      }
      await (text ? text.return(0) : discard(response));
    }
    const response = await this.progressive(ref, cursor.anchor);
    const boundary = boundaryOf(response);
    yield* boundary
      ? this.after(cursor, textPart(response, boundary), cursor.taken)
      : this.plain(ref, cursor, response);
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

  /** Follows the log of a Jenkins that has no multipart form, page by page. `response` is the page at the anchor. */
  private async *plain(ref: ExecutionRef, from: LogCursor, response: JenkinsResponse): AsyncGenerator<LogPiece> {
    const { anchor } = from;
    // `start` is the stored offset of the page. The others count text from the anchor, which moves only at the end.
    let [start, beforePage, decoded, taken] = [anchor, 0, 0, from.taken];
    const pieceOf = (text: Buffer): LogPiece => {
      const bytes = text.subarray(Math.max(0, taken - decoded));
      decoded += text.length;
      taken += bytes.length;
      return { bytes, cursor: { anchor, taken, length: anchor } };
    };
    for (; ; response = await this.progressive(ref, start)) {
      const size = textSizeOf(response);
      if (size <= start) {
        await discard(response);
        break;
      }
      const decoder = new PlainLogDecoder();
      for await (const piece of responseBytes(response)) yield pieceOf(decoder.write(piece));
      const isComplete = !responseHeader(response, 'x-more-data');
      if (isComplete) yield pieceOf(decoder.rest);
      else if (decoded === beforePage) break;
      const end = isComplete ? size : await this.endOfPage(ref, start, size);
      if (end === null) break;
      if (!isComplete && decoder.rest.length === 0 && !(await this.followsLineFeed(ref, end))) break;
      // A last CR that was held back is read again.
      [start, beforePage] = [isComplete ? end : end - decoder.rest.length, decoded];
      if (isComplete || decoder.lines < FULL_PAGE_LINES) break;
    }
    yield { bytes: Buffer.alloc(0), cursor: { anchor: start, taken: taken - beforePage, length: start } };
  }

  /**
   * The stored offset at which a running build's plain page ended. The HTML form always tells where its own page ends,
   * and that is the same page unless the log has grown past `size` meanwhile. Null if it has.
   */
  private async endOfPage(ref: ExecutionRef, start: number, size: number): Promise<number | null> {
    if (this.http.version && isOlderThan(this.http.version, COUNTS_UNSENT_TEXT)) return size;
    const response = await this.http.send(`${executionPath(ref)}/logText/progressiveHtml?start=${start}`, {
      pool: 'logs',
      timeoutMs: TIMEOUT_MS,
    });
    const end = textSizeOf(response);
    await discard(response);
    return end <= size && responseHeader(response, 'x-more-data') ? end : null;
  }

  /**
   * Whether the stored byte before `offset` is proven to be LF. The older plain form counts text up to a last CR, yet
   * sends it only up to the last LF. A stored CRLF is sent like an LF, so only one more empty line is proof.
   */
  private async followsLineFeed(ref: ExecutionRef, offset: number): Promise<boolean> {
    const before = await this.progressive(ref, offset - 1);
    const hasGrown = textSizeOf(before) > offset;
    const emptyLines = await leadingEmptyLines(before);
    if (emptyLines === 0 || !hasGrown) return emptyLines > 0;
    return emptyLines > (await leadingEmptyLines(await this.progressive(ref, offset)));
  }

  private progressive(ref: ExecutionRef, start: number): Promise<JenkinsResponse> {
    return this.http.send(`${executionPath(ref)}/logText/progressiveText?start=${start}`, {
      pool: 'logs',
      accept: 'multipart/form-data',
      timeoutMs: TIMEOUT_MS,
    });
  }
}
