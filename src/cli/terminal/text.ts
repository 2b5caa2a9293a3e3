/* Formats values for the terminal. */

const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
/** Control characters, and those that break a line or turn its direction. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Escapes control characters, so that the text stays on one line and can't send commands to the terminal. */
export const printable = (text: string): string => text.replace(UNSAFE, (it) => NAMED[it] ?? escaped(it));

/** Like `printable`, but keeps line breaks and tabs. */
export const printableLines = (text: string): string =>
  text.replace(UNSAFE, (it) => (it === '\n' || it === '\t' ? it : printable(it)));

/** `JSON.stringify` alone leaves DEL and the 8-bit control characters as they are. */
export const terminalJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(UNSAFE, (it) => (it === '\n' ? it : escaped(it)));

/** A value as a person reads it; empty for nothing. */
export function displayText(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map(displayText).join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export const pairsText = (pairs: Record<string, unknown>): string[] =>
  Object.entries(pairs).map(([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`);

export const counted = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

/** The first few names, and how many more there are. */
export const firstFew = (names: string[], most = 3): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');

/** In the local time zone, as 2030-01-31 09:00:00. */
export function localTime(iso: string | null): string | null {
  if (!iso) return null;
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

export function secondsText(seconds: number | null): string | null {
  if (seconds === null) return null;
  const whole = Math.max(0, Math.round(seconds));
  const parts = { h: Math.floor(whole / 3600), m: Math.floor(whole / 60) % 60, s: whole % 60 };
  const named = Object.entries(parts).flatMap(([unit, amount]) => (amount ? `${amount}${unit}` : []));
  return named.join(' ') || '0s';
}

export const elapsed = (from: string | null, to: string | null): string | null =>
  from && secondsText(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000);
