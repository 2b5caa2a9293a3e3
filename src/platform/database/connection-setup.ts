import type { Connection } from 'mysql2/promise';
import { messageOf } from '../logging/log';
import { DatabaseUnavailable } from './database-errors';
import { READ_ONLY_SWITCHES, requireWritable } from './read-only';

const TIMEOUT_MS = 10_000;

/** What our statements rely on, and a server's configuration or its `init_connect` may have set otherwise. */
const SETTINGS = [
  'SET NAMES utf8mb4 COLLATE utf8mb4_bin',
  // By itself, as that is the form in which ProxySQL knows it.
  'SET autocommit = 1',
  `SET SESSION sql_mode = 'STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION', completion_type = 'NO_CHAIN', foreign_key_checks = 1,
    unique_checks = 1, sql_auto_is_null = 0, sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615`,
  'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED',
];

/** Makes a new connection behave the same on every server. Closes it and throws if that fails, or if it can't write and must. */
export async function setUpConnection(connection: Connection, { mustWrite = true } = {}): Promise<void> {
  const send = async (sql: string, values?: unknown[]) =>
    (await connection.query({ sql, values, timeout: TIMEOUT_MS }))[0];
  try {
    for (const statement of SETTINGS) await send(statement);
    if (!mustWrite) return;
    const shown = await send('SHOW VARIABLES WHERE Variable_name IN (?)', [READ_ONLY_SWITCHES]);
    requireWritable((shown as { Value: string }[]).map(({ Value }) => Value));
  } catch (cause) {
    connection.destroy();
    throw new DatabaseUnavailable(messageOf(cause), { cause });
  }
}
