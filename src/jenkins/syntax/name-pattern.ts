/* Matches job names against the plainer of Java's regular expressions, in linear time, so the main thread may do it. */

/** Characters, dots, escapes and sets, each of which matches one character. */
const FIXED_WIDTH = /^(?:[^\\()[\]{}*+?|^$]|\\[dw\W]|\[(?:a-z|A-Z|0-9|\w)+\])*$/;
const MAX_LENGTH = 500;

function alternativeOf(pattern: string): string[] | null {
  const pieces = pattern
    .replace(/^\^|(?<!\\)\$$/g, '')
    .replace(/(?<!\\)\.\+/g, '..*')
    .split('.*');
  return pieces.every((piece) => FIXED_WIDTH.test(piece)) ? pieces : null;
}

/** A lookahead is never entered again, so each piece in the middle is searched for once. */
const regexOf = ([first, ...rest]: string[]) =>
  new RegExp(
    `^${first}${rest.map((piece, index) => (index === rest.length - 1 ? `.*${piece}` : `(?=(.*?${piece}))(?:\\${index + 1})`)).join('')}$`,
  );

/** A test of a whole name. Null for a pattern with groups, or with repetitions other than `.*` and `.+`. */
export function namePatternOf(pattern: string): ((name: string) => boolean) | null {
  if (pattern.length > MAX_LENGTH) return null;
  const alternatives = pattern.split('|').map(alternativeOf);
  if (!alternatives.every((pieces) => pieces !== null)) return null;
  const regexes = alternatives.map(regexOf);
  return (name) => regexes.some((regex) => regex.test(name));
}
