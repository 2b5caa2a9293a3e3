/** YAML takes such a space for a letter, and reads on. */
export const ODD_SPACE = /^[ -]*[\u00a0\u3000]|:[\u00a0\u3000]/;

/** What looks right in an editor and means something else to YAML. */
const MISTAKES: [RegExp, string][] = [
  [/\0/, 'The line holds NUL characters; save the file as UTF-8.'],
  [/^```/, "Take out Markdown's ``` lines."],
  [/^ *\t/, 'Indent with spaces, not tabs.'],
  [ODD_SPACE, 'The line holds a no-break or full-width space; use a plain one.'],
  [/^[ -]*[\w-]+ *：/, 'The line holds a full-width colon; write ": ".'],
  [/^[ -]*[\w-]+:[^\s/]/, 'Put a space after the colon.'],
  [/[:[,] *(?:[!*@`%]|>[=\d])|[{[].*\$\{/, 'Put quotes around a value such as "!arm", "*", ">=3.6" or "${NAME}".'],
  [/"[^"]*\\/, 'In double quotes a backslash begins an escape; use single quotes.'],
];

/** The likely slip on a line that is at fault, as a sentence. */
export const likelyYamlMistake = (line = ''): string | undefined =>
  MISTAKES.find(([pattern]) => pattern.test(line))?.[1];
