/** A `§` of the script's own goes too, or it could stand for a string any number of times. */
const COMMENT_OR_STRING = /\/\/.*|\/\*[^]*?(?:\*\/|$)|('''|"""|'|")((?:\\[^]?|[^\\])*?)(?:\1|$)|§/g;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '\\': '\\', "'": "'", '"': '"', $: '$' };

export interface ScriptLiteral {
  text: string;
  /** Where it stands in the script, without its quotes. */
  from: number;
  to: number;
}

/** Null if only Groovy can tell. */
function valueOf(quote: string, source: string): string | null {
  let known = true;
  const text = source.replace(/\\([^]?)|\$/g, (whole, escaped?: string) => {
    known &&= escaped === undefined ? quote.startsWith("'") : escaped in ESCAPES;
    return ESCAPES[escaped ?? ''] ?? whole;
  });
  return known ? text : null;
}

/** A Groovy script without its comments. `§3` stands for `strings[3]`, and `?` for a string that only Groovy can tell. */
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
