/* Reduces a Groovy script to an outline that regular expressions can search without matching comments or strings. */

/** Also matches a `§` in the script itself, which could otherwise pose as a placeholder any number of times. */
const COMMENT_OR_STRING = /\/\/.*|\/\*[^]*?(?:\*\/|$)|('''|"""|'|")((?:\\[^]?|[^\\])*?)(?:\1|$)|§/g;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '\\': '\\', "'": "'", '"': '"', $: '$' };

export interface ScriptLiteral {
  text: string;
  /** The literal's offsets in the script, without its quotes. */
  from: number;
  to: number;
}

/** A string literal's value. Null if it has an interpolation or an unknown escape. */
function valueOf(quote: string, source: string): string | null {
  let known = true;
  const text = source.replace(/\\([^]?)|\$/g, (whole, escaped?: string) => {
    known &&= escaped === undefined ? quote.startsWith("'") : escaped in ESCAPES;
    return ESCAPES[escaped ?? ''] ?? whole;
  });
  return known ? text : null;
}

/** A Groovy script without its comments. `§3` stands for `strings[3]`, and `?` for a string whose value is computed. */
export function outlineOf(script: string): { outline: string; strings: ScriptLiteral[] } {
  const strings: ScriptLiteral[] = [];
  const outline = script.replace(COMMENT_OR_STRING, (_, quote: string, source: string, at: number) => {
    if (!quote) return ' ';
    const text = valueOf(quote, source);
    const from = at + quote.length;
    return text === null ? '?' : `§${strings.push({ text, from, to: from + source.length }) - 1}`;
  });
  return { outline, strings };
}
