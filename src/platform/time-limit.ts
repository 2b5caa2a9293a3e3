import { createContext, Script } from 'node:vm';

const context = createContext({});
const CALL = new Script('work()');

/** Runs synchronous work, and returns null if it had to be stopped. That works even within a regular expression. */
export function withinTime<T>(ms: number, work: () => T): { value: T } | null {
  context['work'] = work;
  try {
    return { value: CALL.runInContext(context, { timeout: Math.ceil(ms), displayErrors: false }) as T };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return null;
    throw error;
  } finally {
    context['work'] = undefined;
  }
}
