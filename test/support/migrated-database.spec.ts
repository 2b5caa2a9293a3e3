import { freestyle } from './job-xml';
import { migratedDatabase } from './migrated-database';
import { startScheduler } from './scheduler';
import { connectTo } from './stores';

/** Each table's definition, with its AUTO_INCREMENT, and its rows. */
async function contentsOf(url: string) {
  const connection = await connectTo(url);
  const rowsOf = async (sql: string) => (await connection.query({ sql, rowsAsArray: true }))[0] as unknown[][];
  const contents = [];
  for (const table of (await rowsOf('SHOW TABLES')).flat() as string[])
    contents.push(await rowsOf(`SHOW CREATE TABLE ${table}`), await rowsOf(`SELECT * FROM ${table}`));
  connection.destroy();
  return contents;
}

describe('a migrated database', () => {
  const firstContents = new Map<string, unknown>();

  // Each case checks what the one before has left, and then spoils the database for the next.
  it.each([
    ['first', 'DO 0'],
    ['after builds', "UPDATE tenants SET description = 'changed'"],
    ["after a change to a migration's rows", 'ALTER TABLE jobs ADD spoilt INT'],
    ['after a change to the schema', 'DO 0'],
  ])('is as the migrations leave it: %s', async (_, spoil) => {
    const DATABASE_URL = await migratedDatabase();
    const contents = await contentsOf(DATABASE_URL);
    if (!firstContents.has(DATABASE_URL)) firstContents.set(DATABASE_URL, contents);
    expect(contents).toEqual(firstContents.get(DATABASE_URL));
    expect(JSON.stringify(contents)).not.toMatch(/AUTO_INCREMENT=|spoilt/);

    const api = await startScheduler({ DATABASE_URL });
    await api.saveJob('job', freestyle('true'));
    expect(await api.submit('job')).toMatchObject({ id: 1, number: 1 });
    await (await connectTo(DATABASE_URL)).query(spoil);
  });
});
