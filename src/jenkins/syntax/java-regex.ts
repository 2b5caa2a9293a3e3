import { InvalidInput } from '../../platform/text/invalid-input';
import { clip } from '../../platform/text/words';
import { withinTime } from '../../platform/threads/time-limit';

/* Runs a job's Java regular expressions in JavaScript, within a time limit. */

/** The time limit of each try. A pattern gets a second try, as the first may have lost its time to other processes. */
const TRIES_MS = [50, 250];
/** The time limit is granted once for each this many texts. */
const TEXTS_PER_LIMIT = 10_000;
const MAX_LENGTH = 10_000;

/** A job's pattern did not finish within the time limit. */
export class PatternTooSlow extends InvalidInput {}

/** The first result that `look` finds. A `PatternTooSlow` is thrown only if no other item gives a result. */
export function firstFound<Item, Found>(
  items: Item[],
  look: (item: Item, index: number) => Found | null,
): Found | null {
  let tooSlow: PatternTooSlow | undefined;
  for (const [index, item] of items.entries()) {
    try {
      const found = look(item, index);
      if (found) return found;
    } catch (error) {
      if (!(error instanceof PatternTooSlow)) throw error;
      tooSlow ??= error;
    }
  }
  if (tooSlow) throw tooSlow;
  return null;
}

export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A job's regular expression, for matching a text as a whole. Null if it uses what only Java knows. */
export function javaRegex(source: string): RegExp | null {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  const body = source.slice(prefix.length).replace(/\\Q([^]*?)(?:\\E|$)/g, (_, quoted: string) => escapeRegex(quoted));
  // JavaScript would read these as plain letters.
  if (/\\[AGHPRVXZhpz]/.test(body.replaceAll('\\\\', ''))) return null;
  try {
    return new RegExp(`(?<![^])(?:${body})(?![^])`, flags);
  } catch {
    return null;
  }
}

/**
 * Whether each text matches, or null if the pattern needs Java. Call it only in worker threads: it may take long before
 * it throws `PatternTooSlow`, whose message quotes the pattern as it is `written` in the job.
 */
export function matchEach(source: string, texts: string[], written = source): boolean[] | null {
  const pattern = javaRegex(source);
  if (!pattern) return null;
  const scale = Math.ceil((texts.length || 1) / TEXTS_PER_LIMIT);
  const tooSlow = (why: string) => new PatternTooSlow(`its pattern "${clip(written, 200)}" is too slow: ${why}`);
  // Compiling can't be stopped, and fails for a huge pattern.
  if (source.length > MAX_LENGTH)
    throw tooSlow(`it is over the limit of ${MAX_LENGTH.toLocaleString('en')} characters`);
  for (const ms of TRIES_MS) {
    const done = withinTime(ms * scale, () => texts.map((text) => pattern.test(text)));
    if (done) return done.value;
  }
  throw tooSlow(`it passed the limit of ${Math.max(...TRIES_MS) * scale} ms`);
}
