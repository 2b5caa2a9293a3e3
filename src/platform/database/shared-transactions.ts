import { batched } from '../util/batched';
import { allOf, TooLargeToShare, type Transaction } from './transaction';
import { KeyedMutex } from '../util/keyed-mutex';

type Work<T> = (tx: Transaction) => Promise<T>;

interface Step {
  subject: number;
  work: Work<unknown>;
}

/** Runs `work` in a transaction that it shares with other subjects' works. Those of one subject take turns. */
export type SharedTransactionRunner = <T>(subject: number, work: Work<T>) => Promise<T>;

/**
 * After a failure that `isCommon` doesn't recognise, each work runs again alone, so that one can't fail the others. So does
 * a work that turns out to be large, in turn with its tenant's other large ones, so that it can't delay them either.
 */
export function sharedTransactions(
  transaction: <T>(work: Work<T>) => Promise<T>,
  isCommon: (error: unknown) => boolean,
): SharedTransactionRunner {
  async function together(steps: readonly Step[]): Promise<unknown[]> {
    if (steps.length === 0) return [];
    const large = new Map<Step, TooLargeToShare>();
    try {
      return await transaction((tx) => {
        tx.shared = true;
        const turns = new KeyedMutex();
        const run = (step: Step) =>
          step.work(tx).catch((error: unknown) => {
            if (error instanceof TooLargeToShare) large.set(step, error);
            throw error;
          });
        return allOf(steps.map((step) => turns.run(String(step.subject), () => run(step))));
      });
    } catch (error) {
      if (large.size > 0) {
        const answers = await together(steps.filter((step) => !large.has(step)));
        return steps.map((step) => large.get(step) ?? answers.shift());
      }
      if (steps.length === 1 || isCommon(error)) throw error;
      return Promise.all(steps.map((step) => together([step]).then(first, (own: unknown) => own)));
    }
  }

  const share = batched(together);
  const largeTurns = new KeyedMutex();
  return <T>(subject: number, work: Work<T>) =>
    (share({ subject, work }) as Promise<T>).catch((error: unknown) => {
      if (!(error instanceof TooLargeToShare)) throw error;
      return largeTurns.run(error.tenant, () => transaction(work));
    });
}

const first = ([answer]: unknown[]) => answer;
