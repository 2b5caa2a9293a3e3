import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../src/platform/database/database';
import { startScheduler } from '../support/scheduler';

const SOURCE = join(__dirname, '../../src');

/** What the driver gives for a column of this SQL type, or of this type in an entity. */
function valueType(type: unknown) {
  if (type === 'boolean' || type === 'tinyint(1)') return 'boolean';
  if (type === Number || /int|float/.test(String(type))) return 'number';
  return /datetime|blob/.exec(String(type))?.[0] ?? 'text';
}

it('every table has an entity with its columns, their types, their nulls and its key', async () => {
  for (const file of readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }))
    if (file.endsWith('.entity.ts')) require(join(SOURCE, file));
  const database = (await startScheduler()).app.get(Database);
  const line = (table, column, type, nullable, primary) =>
    `${table}.${column} ${valueType(type)}${nullable ? ' or null' : ''}${primary ? ', in the key' : ''}`;

  const declared = database.manager.dataSource.entityMetadatas.flatMap(({ tableName, columns }) =>
    columns.map((it) => line(tableName, it.databaseName, it.type, it.isNullable, it.isPrimary)),
  );
  const columns = await database.rows(
    `SELECT table_name AS t, column_name AS c, column_type AS type, is_nullable AS nullable, column_key AS k
     FROM information_schema.columns WHERE table_schema = DATABASE() AND extra NOT LIKE '%INVISIBLE%'`,
  );
  const stored: string[] = columns.map(({ t, c, type, nullable, k }) =>
    line(t, c, type, nullable === 'YES', k === 'PRI'),
  );
  expect(stored.length).toBeGreaterThan(400);
  expect(declared.sort()).toEqual(stored.sort());
});
