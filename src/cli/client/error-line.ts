/**
 * The line of a file that the API's message ends with, as in "(line 3)". The API has no field for the line, and counts
 * from the first line that isn't blank.
 */
export function errorLineIn(xml: string, message: string): { line: number; message: string } | null {
  const [suffix, line] = / \(line (\d+)\)$/.exec(message) ?? [];
  if (!suffix) return null;
  const blank = xml.slice(0, xml.length - xml.trimStart().length).split('\n').length - 1;
  return { line: Number(line) + blank, message: message.slice(0, -suffix.length) };
}
