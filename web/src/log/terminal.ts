// oxlint-disable no-control-regex -- Control characters are this file's subject.

const COLOUR = /\x1b\[[\d;]*m/g;
/** A colour, which stays, or any other sequence or control character that only a terminal could follow. */
const CONTROL =
  /(\x1b\[[\d;]{0,64}m)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()].|[\x00-\x08\x0b\x0c\x0e-\x1f]/g;
const UNFINISHED = /^\x1b(?:\[[0-?]*|\][^\x07\n]*|[()])?$/;
const RESET = /^\x1b\[0*m$/;
const LONGEST_SEQUENCE = 256;
const COLOURS_CARRIED = 12;

export const plainOf = (text: string): string => text.replace(COLOUR, '');

export const withOnlyColours = (text: string): string => text.replace(CONTROL, '$1');

/** Where the text may end, at or just before `end`, without parting an escape sequence or a character. */
export function safeEnd(text: string, end: number): number {
  const near = text.slice(Math.max(0, end - LONGEST_SEQUENCE), end);
  const last = near.slice(Math.max(0, near.lastIndexOf('\x1b')));
  if (UNFINISHED.test(last)) return end - last.length;
  return /[\ud800-\udbff]/.test(text.charAt(end - 1)) ? end - 1 : end;
}

/** The sequences that are still in force after the text. */
export function coloursAfter(text: string): string {
  const sequences = text.match(COLOUR) ?? [];
  const since = sequences.findLastIndex((sequence) => RESET.test(sequence)) + 1;
  return sequences.slice(since).slice(-COLOURS_CARRIED).join('');
}

/** A progress line shows what was written after its last carriage return. */
export function overwritten(line: string): string {
  if (!line.includes('\r')) return line;
  const parts = line.split('\r');
  const shown = Math.max(
    0,
    parts.findLastIndex((part) => plainOf(part) !== ''),
  );
  const colours = parts.slice(0, shown).join('').match(COLOUR) ?? [];
  return [...colours.slice(-COLOURS_CARRIED), ...parts.slice(shown)].join('');
}
