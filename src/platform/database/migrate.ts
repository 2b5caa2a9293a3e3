import { setTimeout as delay } from 'node:timers/promises';
import { StartError } from '../config/settings';
import { fenceLeader } from '../leadership/leader.repository';
import { type Log, messageOf } from '../logging/log';
import { isDuplicateColumnOrKey } from './database-errors';
import { type Migration, MIGRATIONS } from './migrations';
import { checkSchema, refusalText } from './schema-check';
import type { Sql } from './sql';

/** Three heartbeats, in which every running instance reads that a migration has begun. */
const NOTICE_MS = 1500;

const CREATE_MIGRATIONS_TABLE = `CREATE TABLE IF NOT EXISTS schema_migrations (
  name VARCHAR(255) NOT NULL PRIMARY KEY,
  checksum CHAR(32) NOT NULL,
  safeForOlder BOOLEAN NOT NULL,
  finishedAt DATETIME(3) NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin`;

/** Gives older instances the time to stop by themselves, and fences a leader that doesn't. */
async function waitForOlder(sql: Sql, log: Log, migration: string): Promise<void> {
  const [leader] = await sql.rows<{ holder: string }>(
    'SELECT holder FROM leader_lease WHERE expiresAt > UTC_TIMESTAMP(3)',
  );
  if (leader) {
    log.warn("older instances can't use the next schema, and are stopping", { migration, leader: leader.holder });
    await delay(NOTICE_MS);
  }
  await fenceLeader(sql);
}

async function run(sql: Sql, { name, statements }: Migration): Promise<void> {
  for (const [index, statement] of statements.entries()) {
    await sql.execute(statement).catch((error: unknown) => {
      // MySQL has no ADD COLUMN IF NOT EXISTS. An ALTER is done whole or not at all.
      if (isDuplicateColumnOrKey(error)) return;
      throw new StartError(
        `The migration ${name} is half applied, as its statement ${index + 1} failed: ${messageOf(error)}\n` +
          'Remove the cause and start again, which finishes it.',
      );
    });
  }
  await sql.execute('UPDATE schema_migrations SET finishedAt = UTC_TIMESTAMP(3) WHERE name = ?', [name]);
}

/** Brings the schema up to date, or says why it can't be used. The caller keeps other instances out. */
export async function migrate(sql: Sql, log: Log, known = MIGRATIONS): Promise<void> {
  const verdict = await checkSchema((statement) => sql.rows(statement), known);
  if (!verdict.usable) throw new StartError(refusalText(verdict));
  const pending = known.filter(({ name }) => verdict.pending.includes(name));
  const isNew = pending.length === known.length;
  const firstUnsafe = isNew ? undefined : pending.find(({ safeForOlder }) => !safeForOlder);
  if (isNew) await sql.execute(CREATE_MIGRATIONS_TABLE);
  for (const migration of pending) {
    const { name, checksum, safeForOlder } = migration;
    await sql.execute('INSERT IGNORE INTO schema_migrations VALUES (?, ?, ?, NULL)', [name, checksum, safeForOlder]);
    if (migration === firstUnsafe) await waitForOlder(sql, log, name);
    await run(sql, migration);
    log.info('migrated', { migration: name });
  }
}
