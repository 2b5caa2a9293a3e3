import { batched } from '../util/batched';
import { KeyedMutex } from '../util/keyed-mutex';
import { allOf, TooLargeToShare, type Transaction } from './transaction';

type Work<T> = (tx: Transaction) => Promise<T>;

interface Step {
  buildId: number;
  work: Work<unknown>;
}

/** Runs `work` in a transaction that it shares with the steps of other builds. The steps of one build run one at a time. */
export type SharedTransactionRunner = <T>(buildId: number, work: Work<T>) => Promise<T>;

/**
 * If a shared transaction fails, and `isOutage` doesn't recognise the error, each step runs again alone, so that one can't
 * fail the others. A step that turns out to be large also runs alone, one at a time for each tenant, so that it delays no other.
 */
export function sharedTransactions(
  transaction: <T>(work: Work<T>) => Promise<T>,
  isOutage: (error: unknown) => boolean,
): SharedTransactionRunner {
  async function together(steps: readonly Step[]): Promise<unknown[]> {
    if (steps.length === 0) return [];
    const large = new Map<Step, TooLargeToShare>();
    try {
      return await transaction((tx) => {
        tx.shared = true;
        const mutex = new KeyedMutex();
        const run = (step: Step) =>
          step.work(tx).catch((error: unknown) => {
            if (error instanceof TooLargeToShare) large.set(step, error);
            throw error;
          });
        return allOf(steps.map((step) => mutex.run(String(step.buildId), () => run(step))));
      });
    } catch (error) {
      if (large.size > 0) {
        const answers = await together(steps.filter((step) => !large.has(step)));
        return steps.map((step) => large.get(step) ?? answers.shift());
      }
      if (steps.length === 1 || isOutage(error)) throw error;
      return Promise.all(steps.map((step) => together([step]).then(first, (own: unknown) => own)));
    }
  }

  const share = batched(together);
  const largeSteps = new KeyedMutex();
  return <T>(buildId: number, work: Work<T>) =>
    (share({ buildId, work }) as Promise<T>).catch((error: unknown) => {
      if (!(error instanceof TooLargeToShare)) throw error;
      return largeSteps.run(error.tenant, () => transaction(work));
    });
}

const first = ([answer]: unknown[]) => answer;
