import { createContext, Script } from 'node:vm';

const PATIENCE_MS = 200;
const context = createContext({});
const TEST_ALL = new Script('texts.map((text) => pattern.test(text))');

export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * Whether each text as a whole matches a job's regular expression. Null if that uses what only Java knows, or takes so
 * long that it would stall the process.
 */
export function matchEach(source: string, texts: string[]): boolean[] | null {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  const body = source.slice(prefix.length).replace(/\\Q([^]*?)(?:\\E|$)/g, (_, quoted: string) => escapeRegex(quoted));
  // JavaScript would read these as plain letters.
  if (/\\[AGHPRVXZhpz]/.test(body.replaceAll('\\\\', ''))) return null;
  try {
    Object.assign(context, { pattern: new RegExp(`(?<![^])(?:${body})(?![^])`, flags), texts });
    return [...(TEST_ALL.runInContext(context, { timeout: PATIENCE_MS }) as boolean[])];
  } catch {
    return null;
  }
}
