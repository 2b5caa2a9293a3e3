import { batched } from './batched';
import { allOf, type Transaction } from './transaction';
import { Turns } from './turns';

type Work<T> = (tx: Transaction) => Promise<T>;

/** Runs `work` in a transaction that it shares with other subjects' works. Those of one subject take turns. */
export type Sharing = <T>(subject: number, work: Work<T>) => Promise<T>;

/** After a failure that `isCommon` doesn't recognise, each work runs again alone, so that one can't fail the others. */
export function sharedTransactions(
  transaction: <T>(work: Work<T>) => Promise<T>,
  isCommon: (error: unknown) => boolean,
): Sharing {
  const share = batched(async (steps: readonly { subject: number; work: Work<unknown> }[]) => {
    try {
      return await transaction((tx) => {
        const turns = new Turns();
        return allOf(steps.map(({ subject, work }) => turns.take(String(subject), () => work(tx))));
      });
    } catch (error) {
      if (steps.length === 1 || isCommon(error)) throw error;
      return Promise.all(steps.map(({ work }) => transaction(work).catch((own: unknown) => own as Error)));
    }
  });
  return <T>(subject: number, work: Work<T>) => share({ subject, work }) as Promise<T>;
}
