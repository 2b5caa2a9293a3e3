import { appendFileSync, existsSync, readFileSync, truncateSync } from 'node:fs';

/* Append-only files with one JSON value on each line. */

/** Reads a file of JSON lines, and cuts off a last line that a kill left unfinished. */
export function recoverLines<T>(file: string | undefined): T[] {
  if (!file || !existsSync(file)) return [];
  const content = readFileSync(file);
  const lines: T[] = [];
  let start = 0;
  for (let end = content.indexOf('\n'); end >= 0; end = content.indexOf('\n', start)) {
    lines.push(JSON.parse(content.toString('utf8', start, end)) as T);
    start = end + 1;
  }
  if (start < content.length) truncateSync(file, start);
  return lines;
}

export function appendLine(file: string | undefined, value: unknown): void {
  if (file) appendFileSync(file, `${JSON.stringify(value)}\n`);
}
