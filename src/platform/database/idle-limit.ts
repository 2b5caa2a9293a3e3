import type { Sql } from './sql';

/** The server ends a transaction that is idle for this long, so that a frozen instance holds no lock. */
const IDLE_TRANSACTION_S = 2;

/** MySQL has no limit for transactions alone, so there the connection's limit is lowered for each. */
const variableOn = (isMariaDb: boolean) => (isMariaDb ? 'idle_transaction_timeout' : 'wait_timeout');

/** ProxySQL answers a SET of `wait_timeout` itself, and drops it. One that also sets a user variable goes to the server. */
const setting = (isMariaDb: boolean, value: number | 'DEFAULT') =>
  `SET @jsched = 1, SESSION ${variableOn(isMariaDb)} = ${value}`;

export const setIdleLimit = (isMariaDb: boolean): string => setting(isMariaDb, IDLE_TRANSACTION_S);
export const liftIdleLimit = (isMariaDb: boolean): string => setting(isMariaDb, 'DEFAULT');

export const IDLE_LIMIT_IGNORED = {
  finding: 'The limit on idle transactions does not reach the server, so a frozen instance would keep its locks.',
  cure: 'Connect directly, or have the proxy pass SET statements on and keep each connection to one session of the server.',
};

/** `session` must be one connection. */
export async function takesIdleLimit(session: Sql, isMariaDb: boolean): Promise<boolean> {
  await session.execute(setIdleLimit(isMariaDb));
  const [row] = await session.rows<{ seconds: number }>(`SELECT @@${variableOn(isMariaDb)} AS seconds`);
  await session.execute(liftIdleLimit(isMariaDb));
  return Number(row?.seconds) === IDLE_TRANSACTION_S;
}
