import { Unsupported } from '../execution/run-thread';

const BLANKS = /(?:[ \t\r]|\\\n|\/\/[^\n]*|\/\*.*?\*\/)*/sy;

/** Reads a script from a current position. Every pattern given to it must be sticky. */
export class Scanner {
  at = 0;

  constructor(private readonly source: string) {}

  /** Takes a match at this very position. */
  raw(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source);
    if (match) this.at += match[0].length;
    return match;
  }

  /** Takes a match on this line, after blanks and comments. */
  take(pattern: RegExp): RegExpExecArray | null {
    this.raw(BLANKS);
    return this.raw(pattern);
  }

  /** Takes a match on this line or a later one, and moves only if there is one. */
  takeAhead(pattern: RegExp): RegExpExecArray | null {
    const start = this.at;
    this.skipLines();
    const match = this.take(pattern);
    if (!match) this.at = start;
    return match;
  }

  sees(pattern: RegExp): boolean {
    const start = this.at;
    const match = this.take(pattern);
    this.at = start;
    return match !== null;
  }

  expect(pattern: RegExp): RegExpExecArray {
    return this.takeAhead(pattern) ?? this.fail();
  }

  skipLines(): void {
    while (this.take(/\n/y));
  }

  fail(): never {
    const number = this.source.slice(0, this.at).split('\n').length;
    throw new Unsupported(`line ${number} of this script: ${this.source.split('\n')[number - 1]?.trim()}`);
  }
}
