import { type Bytes, toText } from '../bytes';
import { Unsupported } from '../execution/run-thread';

/* The shell commands that only compute text or a condition. */

const MOST_LINES = 20_000_000;

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function unescape(text: Bytes, octal: string): Bytes {
  const escape = new RegExp(`\\\\(?:(${octal})|x([\\da-fA-F]{1,2})|([abefnrtv\\\\]))`, 'g');
  return text.replace(escape, (_, eight?: string, sixteen?: string, letter?: string) => {
    if (letter) return ESCAPES[letter] ?? letter;
    return String.fromCharCode((eight ? parseInt(eight, 8) : parseInt(sixteen ?? '', 16)) & 0xff);
  });
}

/** As in dash, the `/bin/sh` of Debian and of the Jenkins image: escapes count without `-e`. */
export function echo(args: Bytes[]): Bytes {
  const newline = args[0] !== '-n';
  return unescape(args.slice(newline ? 0 : 1).join(' '), '0[0-7]{0,3}') + (newline ? '\n' : '');
}

export function printf([format = '', ...args]: Bytes[]): Bytes {
  let output = '';
  let used = 0;
  const convert = (piece: string) => {
    if (!piece.startsWith('%')) return unescape(piece, '[0-7]{1,3}');
    if (piece === '%%') return '%';
    const [, flag, width, precision, type] = /^%([-0]?)(\d*)(?:\.(\d*))?([sdb])$/.exec(piece) ?? [];
    if (!type) throw new Unsupported(`the printf conversion ${toText(piece)}`);
    const argument = args[used++] ?? '';
    const text = type === 'b' ? unescape(argument, '0[0-7]{0,3}') : argument;
    const value =
      type === 'd' ? String(Number(argument)) : text.slice(0, precision === undefined ? undefined : Number(precision));
    return flag === '-' ? value.padEnd(Number(width)) : value.padStart(Number(width), flag || ' ');
  };
  const pieces = format.match(/%[-\d.]*.?|[^%]+/gs) ?? [];
  do output += pieces.map(convert).join('');
  while (used > 0 && used < args.length);
  return output;
}

export function seq(args: Bytes[]): Bytes {
  const numbers = args.map(Number);
  const last = numbers.pop() ?? NaN;
  const [first = 1, step = 1] = numbers;
  const count = Math.max(0, Math.floor((last - first) / step) + 1);
  if (numbers.length > 2 || ![first, step, last].every(Number.isInteger) || !(count <= MOST_LINES)) {
    throw new Unsupported(`seq ${toText(args.join(' '))}`);
  }
  return Array.from({ length: count }, (_, index) => `${first + index * step}\n`).join('');
}

/** `endless` input repeats for ever, as that of `yes` does. */
export function head(args: Bytes[], input: Bytes, endless: boolean): Bytes {
  const [, unit, digits] = /^-(?:([nc]) ?)?(\d+)$/.exec(args.join(' ') || '-10') ?? [];
  const count = Number(digits);
  if (!digits) throw new Unsupported(`head ${toText(args.join(' '))}`);
  if (unit === 'c') return (endless ? input.repeat(Math.ceil(count / input.length)) : input).slice(0, count);
  return endless ? input.repeat(count) : (input.match(/[^\n]*\n|[^\n]+/g) ?? []).slice(0, count).join('');
}

const COMPARISONS: Record<string, (left: Bytes, right: Bytes) => boolean> = {
  '=': (left, right) => left === right,
  '!=': (left, right) => left !== right,
  '-eq': (left, right) => Number(left) === Number(right),
  '-ne': (left, right) => Number(left) !== Number(right),
  '-lt': (left, right) => Number(left) < Number(right),
  '-le': (left, right) => Number(left) <= Number(right),
  '-gt': (left, right) => Number(left) > Number(right),
  '-ge': (left, right) => Number(left) >= Number(right),
};

export function test(args: Bytes[], exists: (path: Bytes) => boolean): boolean {
  const [first = '', second = '', third = ''] = args;
  if (args.length <= 1) return first !== '';
  if (first === '!') return !test(args.slice(1), exists);
  if (args.length === 2 && (first === '-n' || first === '-z')) return (second === '') === (first === '-z');
  if (args.length === 2 && (first === '-f' || first === '-e')) return exists(second);
  const compare = args.length === 3 && Object.hasOwn(COMPARISONS, second) ? COMPARISONS[second] : undefined;
  if (!compare) throw new Unsupported(`test ${toText(args.join(' '))}`);
  return compare(first, third);
}
