import { coloursAfter, overwritten, plainOf, safeEnd, withOnlyColours } from './terminal';

/** A longer line goes on in the next row. */
export const ROW_LENGTH = 1000;
/** Small enough to be coloured between two frames. */
export const BLOCK_LENGTH = 32 * 1024;

/** A stretch of the log. It ends with a line, unless that line is longer than a block or still being written. */
export interface Block {
  /** The text with its colour sequences, beginning with those that were in force. */
  coloured: string;
  plain: string;
  firstRow: number;
  rows: number;
  firstLine: number;
  /** Its first row belongs to a line that began in the block before. */
  continues: boolean;
}

/** Calls `visit` with the start and the end of each row. */
export function eachRow(plain: string, visit: (start: number, end: number) => void): void {
  for (let start = 0, lineEnd = -1; start < plain.length;) {
    if (lineEnd < start) lineEnd = plain.indexOf('\n', start);
    if (lineEnd < 0) lineEnd = plain.length;
    const end = lineEnd - start > ROW_LENGTH ? safeEnd(plain, start + ROW_LENGTH) : lineEnd;
    visit(start, end);
    start = end === lineEnd ? end + 1 : end;
  }
}

/** A log as it arrives, indexed by row. It keeps a few numbers for each block, and none for each line. */
export class LogText {
  readonly blocks: Block[] = [];
  /** The blocks before this one never change again. */
  settled = 0;
  /** The length of the longest row. */
  width = 0;
  lines = 0;
  private next = { firstRow: 0, firstLine: 1, continues: false, colours: '' };
  private openLine = '';
  private unfinishedSequence = '';

  get rows(): number {
    const last = this.blocks.at(-1);
    return last ? last.firstRow + last.rows : 0;
  }

  append(piece: string): void {
    const given = this.unfinishedSequence + piece;
    const whole = safeEnd(given, given.length);
    this.unfinishedSequence = given.slice(whole);
    const raw = this.openLine + withOnlyColours(given.slice(0, whole));
    const text = raw.includes('\r') ? raw.split('\n').map(overwritten).join('\n') : raw;

    this.blocks.length = this.settled;
    let at = 0;
    for (let end = this.blockEnd(text, at); end > at; end = this.blockEnd(text, at)) {
      this.next = this.add(text.slice(at, end));
      at = end;
    }
    this.settled = this.blocks.length;
    const rest = text.slice(at);
    if (rest) this.add(rest);
    // Whether a carriage return overwrites the line depends on what follows it.
    this.openLine = plainOf(raw.slice(-1024)).endsWith('\r') ? `${rest}\r` : rest;
  }

  /** The index of the block that holds a row. */
  blockAt(row: number): number {
    let [low, high] = [0, this.blocks.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.blocks[middle]?.firstRow ?? Infinity) <= row) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * Where the block that begins at `start` ends. It is `start` itself if what is left is a line that may still grow.
   */
  private blockEnd(text: string, start: number): number {
    const lastBreak = text.slice(start, start + BLOCK_LENGTH).lastIndexOf('\n');
    if (lastBreak >= 0) return start + lastBreak + 1;
    return text.length - start > BLOCK_LENGTH ? safeEnd(text, start + BLOCK_LENGTH) : start;
  }

  private add(text: string): LogText['next'] {
    const { colours, ...position } = this.next;
    const [coloured, plain] = [colours + text, plainOf(text)];
    let [rows, breaks] = [0, 0];
    eachRow(plain, (start, end) => {
      rows++;
      if (plain[end] === '\n') breaks++;
      this.width = Math.max(this.width, end - start);
    });
    if (rows > 0) this.blocks.push({ coloured, plain, rows, ...position });
    const continues = rows > 0 ? !plain.endsWith('\n') : position.continues;
    const firstLine = position.firstLine + breaks;
    this.lines = continues ? firstLine : firstLine - 1;
    return { firstRow: position.firstRow + rows, firstLine, continues, colours: coloursAfter(coloured) };
  }
}
