import type { Sql } from '../database/sql';
import type { Transaction } from '../database/transaction';
import type { FailingLoop } from './failing-loop.entity';

/** By the database's clock. Older rows are from an instance that has stopped. */
const CURRENT = 'ABS(TIMESTAMPDIFF(SECOND, seenAt, UTC_TIMESTAMP(3))) < 15';

export const readFailingLoops = (sql: Sql): Promise<Omit<FailingLoop, 'seenAt'>[]> =>
  sql.rows(`SELECT name, instance, trouble FROM failing_loops WHERE ${CURRENT} ORDER BY name, instance`);

/** Replaces an instance's rows for the loops named in `before`, and deletes all that are no longer current. */
export async function replaceFailingLoops(
  tx: Transaction,
  instance: string,
  before: string[],
  loops: Pick<FailingLoop, 'name' | 'trouble'>[],
): Promise<void> {
  await tx.execute(`DELETE FROM failing_loops WHERE (instance = ? AND name IN (?)) OR NOT ${CURRENT}`, [
    instance,
    ['', ...before],
  ]);
  for (const { name, trouble } of loops)
    await tx.execute('REPLACE INTO failing_loops VALUES (?, UTC_TIMESTAMP(3))', [[name, instance, trouble]]);
}
