import { toText } from '../bytes';
import { Unsupported } from '../execution/run-thread';

/* Parses the part of the shell's syntax that simple build scripts use. */

export type WordPart = { quoted: boolean } & (
  | { kind: 'text'; text: string }
  | { kind: 'variable'; name: string; length?: boolean; fallback?: string }
  | { kind: 'output'; body: Command[] }
);
export type Word = WordPart[];

export interface Redirect {
  stream: 1 | 2;
  append: boolean;
  /** Absent in `>&2` and `2>&1`: both streams go to the log. */
  target?: Word;
}

export type Command =
  | { kind: 'simple'; words: Word[]; redirects: Redirect[] }
  | { kind: '&&' | '||' | '|'; left: Command; right: Command }
  | { kind: 'background' }
  | { kind: 'for'; name: string; values: Word[]; body: Command[] }
  | { kind: 'while'; condition: Command[]; body: Command[] }
  | { kind: 'if'; condition: Command[]; body: Command[]; otherwise: Command[] };

const keyword = (words: string) => new RegExp(`(?:${words})(?=[\\s;)]|$)`, 'y');
const END_OF_LIST = keyword('then|elif|else|fi|do|done');

export function parseShell(script: string): Command[] {
  const parser = new Parser(script);
  const commands = parser.list();
  parser.expect(/$/y);
  return commands;
}

/** A recursive-descent parser for shell commands and words. */
class Parser {
  private at = 0;

  constructor(private readonly source: string) {}

  list(): Command[] {
    const commands: Command[] = [];
    while (this.take(/(?:[\s;]|#.*)*/y) && !this.sees(/\)|$/y) && !this.sees(END_OF_LIST)) {
      const command = this.chain();
      commands.push(this.next(/&/y) ? { kind: 'background' } : command);
    }
    return commands;
  }

  expect(pattern: RegExp): string {
    return (this.next(pattern) ?? this.fail())[0];
  }

  private chain(): Command {
    let left = this.pipe();
    for (let operator; (operator = this.next(/(&&|\|\|)\s*/y));) {
      left = { kind: operator[1] === '&&' ? '&&' : '||', left, right: this.pipe() };
    }
    return left;
  }

  private pipe(): Command {
    let left = this.command();
    while (this.next(/\|(?!\|)\s*/y)) left = { kind: '|', left, right: this.command() };
    return left;
  }

  private command(): Command {
    if (this.next(keyword('if'))) return this.conditional();
    if (this.next(keyword('while'))) return { kind: 'while', condition: this.list(), body: this.loopBody() };
    if (!this.next(keyword('for'))) return this.simple();
    const name = this.expect(/\w+/y);
    this.expect(keyword('in'));
    const { words } = this.simple();
    this.take(/[\s;]*/y);
    return { kind: 'for', name, values: words, body: this.loopBody() };
  }

  private loopBody(): Command[] {
    this.expect(keyword('do'));
    const body = this.list();
    this.expect(keyword('done'));
    return body;
  }

  private conditional(): Command {
    const condition = this.list();
    this.expect(keyword('then'));
    const body = this.list();
    if (this.next(keyword('elif'))) return { kind: 'if', condition, body, otherwise: [this.conditional()] };
    const otherwise = this.next(keyword('else')) ? this.list() : [];
    this.expect(keyword('fi'));
    return { kind: 'if', condition, body, otherwise };
  }

  private simple(): Command & { kind: 'simple' } {
    const words: Word[] = [];
    const redirects: Redirect[] = [];
    while (!this.next(/(?=[\n;&|)#]|$)/y)) {
      const redirect = this.next(/([12]?)(>>?)(&[12])?[ \t]*/y);
      if (!redirect) words.push(this.word());
      else {
        const target = redirect[3] ? undefined : this.word();
        redirects.push({ stream: redirect[1] === '2' ? 2 : 1, append: redirect[2] === '>>', target });
      }
    }
    if (words.length + redirects.length === 0) this.fail();
    return { kind: 'simple', words, redirects };
  }

  private word(): Word {
    const parts: Word = [];
    while (!this.sees(/[ \t\n;&|)>]|$/y)) {
      const literal = this.take(/'([^']*)'|\\\n|\\(.)/sy);
      if (literal) parts.push({ kind: 'text', quoted: true, text: literal[1] ?? literal[2] ?? '' });
      else if (this.take(/"/y)) parts.push(...this.doubleQuoted());
      else parts.push(this.expansion(false) ?? this.text(/[^ \t\n;&|()<>'"`$\\]+/y, false));
    }
    return parts.length > 0 ? parts : this.fail();
  }

  private doubleQuoted(): Word {
    const parts: Word = [{ kind: 'text', quoted: true, text: '' }];
    while (!this.take(/"/y)) {
      const escaped = this.take(/\\\n|\\([$"\\`])/y);
      if (escaped) parts.push({ kind: 'text', quoted: true, text: escaped[1] ?? '' });
      else parts.push(this.expansion(true) ?? this.text(/[^"`$\\]+|\\/y, true));
    }
    return parts;
  }

  private expansion(quoted: boolean): WordPart | undefined {
    const variable = this.take(/\$(?:([A-Za-z_]\w*|[$!?\d])|\{(#)?(\w+)(?::-([^}$]*))?\})/y);
    if (variable) {
      const [, bare, length, braced, fallback] = variable;
      return { kind: 'variable', quoted, name: bare ?? braced ?? '', length: length !== undefined, fallback };
    }
    if (this.take(/\$(?![({])/y)) return { kind: 'text', quoted, text: '$' };
    if (!this.take(/\$\((?!\()/y)) return undefined;
    const body = this.list();
    this.expect(/\)/y);
    return { kind: 'output', quoted, body };
  }

  private text(pattern: RegExp, quoted: boolean): WordPart {
    return { kind: 'text', quoted, text: (this.take(pattern) ?? this.fail())[0] };
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.source);
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source);
    if (match) this.at += match[0].length;
    return match;
  }

  /** Like `take`, after any blanks. */
  private next(pattern: RegExp): RegExpExecArray | null {
    this.take(/(?:[ \t]|\\\n)*/y);
    return this.take(pattern);
  }

  private fail(): never {
    const lines = this.source.split('\n');
    const line = lines[this.source.slice(0, this.at).split('\n').length - 1] ?? '';
    throw new Unsupported(`this shell syntax: ${toText(line.trim())}`);
  }
}
