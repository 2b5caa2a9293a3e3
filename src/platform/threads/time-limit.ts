import { createContext, Script } from 'node:vm';

const context = createContext({});
const CALL = new Script('work()');

class OuterTimeUp extends Error {}

/** When the outermost call must end. */
let outerDeadline: number | undefined;

/**
 * Runs synchronous work, and returns null if it had to be stopped. That works even within a regular expression. The work
 * may call this again, and must let errors that it doesn't know pass.
 */
export function withinTime<T>(ms: number, work: () => T): { value: T } | null {
  const isOutermost = outerDeadline === undefined;
  const deadline = (outerDeadline ??= performance.now() + ms);
  context['work'] = work;
  try {
    return { value: CALL.runInContext(context, { timeout: Math.ceil(ms), displayErrors: false }) as T };
  } catch (error) {
    const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (!timedOut && !(error instanceof OuterTimeUp)) throw error;
    // If both limits run out together, Node takes the stop for the inner one's alone, and the outer never comes.
    if (!isOutermost && performance.now() >= deadline - 1) throw new OuterTimeUp();
    return null;
  } finally {
    context['work'] = undefined;
    if (isOutermost) outerDeadline = undefined;
  }
}
