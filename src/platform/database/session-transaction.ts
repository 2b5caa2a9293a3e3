import type { Sql } from './sql';

/** A transaction on the one connection that `Database.underStartLock` gives. Unlike `Database.transaction`, it may take any time. */
export const sessionTransaction = <T>(session: Sql, work: () => Promise<T>): Promise<T> =>
  session.manager.transaction(work);
