import { eachRow, type LogText } from './log-text';

/** Where a match begins. */
export interface Match {
  block: number;
  offset: number;
  row: number;
  column: number;
}

/** Finds a text in a log, in any letter case. It works a little at a time, and keeps only a count for each block. */
export class LogSearch {
  private readonly pattern: RegExp;
  /** How many matches begin before the end of each block that was searched. */
  private readonly totals: number[] = [];
  private trusted = 0;

  constructor(
    private readonly log: LogText,
    readonly needle: string,
  ) {
    this.pattern = new RegExp(needle.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'gi');
  }

  get count(): number {
    return this.totals.at(-1) ?? 0;
  }

  /** Searches on until the end of the log, or until `enough` returns true. Returns whether it reached the end. */
  advance(enough: () => boolean): boolean {
    const { blocks, settled } = this.log;
    this.totals.length = this.trusted;
    while (this.totals.length < blocks.length) {
      const index = this.totals.length;
      this.totals.push(this.count + this.offsetsIn(index).length);
      // A match may reach into the next block, so a block's count is final only once the next block is settled too.
      if (index + 1 >= settled) continue;
      this.trusted = index + 1;
      if (enough()) return false;
    }
    return true;
  }

  offsetsIn(index: number): number[] {
    const { plain = '' } = this.log.blocks[index] ?? {};
    const next = this.log.blocks[index + 1];
    const text = next?.continues ? plain + next.plain.slice(0, this.needle.length - 1) : plain;
    const offsets: number[] = [];
    this.pattern.lastIndex = 0;
    while (this.pattern.test(text)) offsets.push(this.pattern.lastIndex - this.needle.length);
    return offsets;
  }

  /** The match with this number, counted from 0. */
  match(number: number): Match | null {
    const block = this.totals.findIndex((total) => total > number);
    const offset = this.offsetsIn(block)[number - (this.totals[block - 1] ?? 0)];
    const found = this.log.blocks[block];
    if (!found || offset === undefined) return null;
    let [row, column] = [found.firstRow - 1, 0];
    eachRow(found.plain, (start) => {
      if (start <= offset) [row, column] = [row + 1, offset - start];
    });
    return { block, offset, row, column };
  }
}
