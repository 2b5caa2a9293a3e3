// Migrating takes longer than most tests, so a worker keeps its migrated databases, and resets each after a test.
import type { Connection } from 'mysql2/promise';
import { migrate } from '../../src/platform/database/migrate';
import { Session } from '../../src/platform/database/sql';
import { Log } from '../../src/platform/logging/log';
import { onCleanup } from './cleanup';
import { connect } from './connect';
import { newDatabaseName, urlOf } from './stores';

interface Migrated {
  name: string;
  /** The definitions of its tables and triggers. */
  schema: string;
  /** The tables in which the migrations left rows. The database `<name>_rows` has copies of them. */
  seeded: string[];
}

/** On the global object, as this file is loaded anew for each test file. */
const unused: Migrated[] = (globalThis.unusedDatabases ??= []);

const COUNTER = / AUTO_INCREMENT=\d+/g;

async function withConnection<T>(work: (connection: Connection) => Promise<T>) {
  const connection = await connect(process.env.TEST_DATABASE_URL, { multipleStatements: true });
  return work(connection).finally(() => connection.destroy());
}

const rowsOf = async (connection: Connection, statements: string[]) =>
  (await connection.query({ sql: statements.join(';'), rowsAsArray: true }))[0] as string[][][];

/** `used` are the tables that have rows, or whose AUTO_INCREMENT has moved. */
async function inspect(connection: Connection, name: string) {
  const [, listed, triggers] = await rowsOf(connection, [`USE ${name}`, 'SHOW TABLES', 'SHOW TRIGGERS']);
  const tables = listed.flat();
  const [[hasRows], ...shown] = await rowsOf(connection, [
    `SELECT ${tables.map((table) => `EXISTS (SELECT 1 FROM \`${table}\`)`).join()}`,
    ...tables.map((table) => `SHOW CREATE TABLE \`${table}\``),
  ]);
  const definitions = shown.map(([[, definition]]) => definition);
  const used = tables.filter((_, index) => hasRows[index] || definitions[index].match(COUNTER));
  return { used, schema: [...definitions, ...triggers].join('\n').replace(COUNTER, '') };
}

async function create(connection: Connection): Promise<Migrated> {
  const name = newDatabaseName();
  await connection.query(`CREATE DATABASE ${name}; CREATE DATABASE ${name}_rows; USE ${name}`);
  const query = async (statement: string, values: unknown[]) => (await connection.query(statement, values))[0];
  await migrate(new Session({ query } as never), new Log('silent'));
  const { used: seeded, schema } = await inspect(connection, name);
  // Copied on the server: read by a client, the FLOAT by which a restore is detected would be rounded.
  for (const table of seeded) await connection.query(`CREATE TABLE ${name}_rows.${table} AS SELECT * FROM ${table}`);
  return { name, schema, seeded };
}

/** False if it can't be used again: the test has changed its schema, or something is still connected to it. */
async function reset(connection: Connection, { name, schema, seeded }: Migrated) {
  const [clients] = await connection.query('SELECT 1 FROM information_schema.processlist WHERE db = ?', [name]);
  if ((clients as unknown[]).length > 0) return false;
  const found = await inspect(connection, name);
  if (found.schema !== schema) return false;
  await rowsOf(connection, [
    'SET foreign_key_checks = 0',
    ...found.used.filter((table) => !seeded.includes(table)).map((table) => `TRUNCATE \`${table}\``),
    ...seeded.flatMap((table) => [`DELETE FROM ${table}`, `INSERT INTO ${table} SELECT * FROM ${name}_rows.${table}`]),
  ]);
  return true;
}

/** The URL of a database that is as the migrations leave it, and on which no instance has run. */
export async function migratedDatabase() {
  const database = unused.pop() ?? (await withConnection(create));
  onCleanup(() =>
    withConnection(async (connection) => {
      if (await reset(connection, database)) unused.push(database);
      else await connection.query(`DROP DATABASE ${database.name}; DROP DATABASE ${database.name}_rows`);
    }),
  );
  return urlOf(database.name);
}
