/** Ends in "…" where it was cut. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  // A character is at most two units.
  const characters = Array.from(text.slice(0, 2 * most + 1));
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : text;
}

/** Text from elsewhere, made unable to begin a line or a header of its own, or to turn the writing direction. */
export const oneLine = (text: string, most = 200): string =>
  clip(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim(), most);

export const quoted = (name: string): string => `"${oneLine(name, 80)}"`;

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en-US')} ${count === 1 ? one : many}`;

/** For a count that was stopped one past `most`. */
export const countedUpTo = (count: number, most: number, one: string, many?: string): string =>
  count > most ? `more than ${counted(most, one, many)}` : counted(count, one, many);

export function listed(items: (string | number)[], most = 5): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export function durationText(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}
