import { messageOf } from '../../platform/logging/log';
import { jsonValueCounter } from '../../platform/text/json-values';
import { Problem } from './problem';

const MAX_DEPTH = 32;
const MAX_VALUES = 20_000;
const decoder = new TextDecoder('utf-8', { fatal: true });

/** Refuses what JSON allows but that would be changed on its way to the database or to Jenkins. */
export function checkStorable(value: unknown, path: string[] = []): void {
  const refuse = (message: string) => Problem.field(path.join('.').slice(0, 200) || 'body', message);
  if (typeof value === 'string') {
    if (value.includes('\0')) throw refuse("holds a NUL character, which Jenkins can't take; leave it out");
    if (/\p{Surrogate}/u.test(value)) throw refuse('holds half of a surrogate pair; send whole characters');
  } else if (typeof value === 'number') {
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER)
      throw refuse('is too large a number to keep exactly; send it as a string');
  } else if (value && typeof value === 'object') {
    if (path.length >= MAX_DEPTH) throw refuse(`is nested deeper than the limit of ${MAX_DEPTH} levels`);
    for (const [key, inner] of Object.entries(value)) {
      if (key === '__proto__') throw refuse('has the key __proto__, which is not allowed; rename it');
      checkStorable(key, path);
      checkStorable(inner, [...path, key]);
    }
  }
}

export const notJson = (): Problem =>
  new Problem(415, 'invalid', 'Send the body as JSON, with the header "Content-Type: application/json".');

/** An empty body is no body, whatever its type. */
export function readJsonBody(bytes: Buffer, contentType = ''): unknown {
  if (bytes.length === 0) return undefined;
  if (!/^application\/([\w.-]+\+)?json\b/i.test(contentType)) throw notJson();
  if (jsonValueCounter()(bytes) > MAX_VALUES)
    throw Problem.field('body', `is over the limit of ${MAX_VALUES.toLocaleString('en')} JSON values`, 413, 'limit');
  let body: unknown;
  try {
    body = JSON.parse(decoder.decode(bytes));
  } catch (error) {
    // The parser's own message may quote the body, and with it a secret.
    const where = /at position \d+/.exec(messageOf(error))?.[0] ?? '';
    throw Problem.field(
      'body',
      error instanceof SyntaxError ? `is not valid JSON ${where}`.trim() : 'is not UTF-8; save or send it as UTF-8',
    );
  }
  checkStorable(body);
  return body;
}
