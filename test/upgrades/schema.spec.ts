import { DataSource } from 'typeorm';
import { parseDatabaseUrl } from '../../src/platform/config/store-urls';
import { migrate } from '../../src/platform/database/migrate';
import { type Migration, MIGRATIONS, parseMigration } from '../../src/platform/database/migrations';
import { checkSchema } from '../../src/platform/database/schema-check';
import { Session } from '../../src/platform/database/sql';
import { Log } from '../../src/platform/logging/log';
import { onCleanup } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startScheduler, testEnvironment } from '../support/scheduler';
import { serve } from '../support/served';
import { newDatabase } from '../support/stores';
import { until } from '../support/until';

const SILENT = new Log('silent');
const SAFE = parseMigration('9000-notes.sql', '-- Safe for older programs.\nALTER TABLE jobs ADD note TEXT NULL;\n');
const UNSAFE = parseMigration('9001-rename.sql', 'ALTER TABLE job_durations ADD must INT NOT NULL;\n');

/** A database, as programs with other migrations see it. */
async function open(url?: string) {
  const { socket, host, port, username, password, database } = parseDatabaseUrl(url ?? (await newDatabase()));
  const source = new DataSource({
    type: 'mysql',
    host,
    port,
    username,
    password,
    database,
    socketPath: socket ?? undefined,
  });
  await source.initialize();
  onCleanup(() => source.destroy());
  const sql = new Session(source.manager);
  return {
    sql,
    migrate: (known: readonly Migration[]) => migrate(sql, SILENT, known),
    judge: (known = MIGRATIONS) => checkSchema((statement) => sql.rows(statement), known),
  };
}

describe('a migration', () => {
  it('is finished by the next start if it was interrupted, whichever it is', async () => {
    const { sql, migrate, judge } = await open();
    expect(await judge()).toMatchObject({ state: 'behind', usable: true, pending: MIGRATIONS.map(({ name }) => name) });
    expect(await sql.rows('SHOW TABLES')).toEqual([]);
    for (const [index, { name }] of MIGRATIONS.entries()) {
      const known = MIGRATIONS.slice(0, index + 1);
      await migrate(known);
      await sql.execute('UPDATE schema_migrations SET finishedAt = NULL WHERE name = ?', [name]);
      expect(await judge(known)).toMatchObject({ state: 'interrupted', usable: true, pending: [name] });
      await migrate(known);
    }
    expect(await judge()).toMatchObject({ state: 'current', usable: true, cure: null, pending: [] });
  });

  it('that fails names its statement, and keeps older programs out until it is finished', async () => {
    const { sql, migrate, judge } = await open();
    const older = MIGRATIONS.slice(0, 2);
    const newer = [
      ...older,
      parseMigration(
        '9000-key.sql',
        'ALTER TABLE tenants ADD a INT;\nALTER TABLE tenants ADD UNIQUE KEY one (disabled);',
      ),
    ];
    await migrate(older);
    await sql.execute("INSERT INTO tenants VALUES ('second', '', FALSE, UTC_TIMESTAMP())");
    await expect(migrate(newer)).rejects.toThrow(/9000-key.sql is half applied, as its statement 2 failed: Duplicate/);
    expect(await judge(older)).toMatchObject({ state: 'too_new', usable: false });
    await sql.execute("DELETE FROM tenants WHERE name = 'second'");
    await migrate(newer);
    expect(await judge(newer)).toMatchObject({ state: 'current' });
  });

  it('is the same with other comments and line ends, and not with another statement', () => {
    const checksumOf = (text: string) => parseMigration('0001.sql', text).checksum;
    const plain = checksumOf('DO 1;\nDO 2;\n');
    expect(checksumOf('-- Two things;\r\nDO\r\n  1;\r\n\r\nDO 2;\r\n')).toBe(plain);
    expect(checksumOf('DO 1;\nDO 3;\n')).not.toBe(plain);
  });
});

describe('a schema is refused, with the reason,', () => {
  const [first, second, third] = MIGRATIONS;
  const edited = parseMigration(second.name, `${second.statements.join(';\n')};\nDO 1;`);

  it.each([
    ['too_new', [first, second], 'DO 0', third.name],
    ['changed', [first, edited, third], 'DO 0', second.name],
    ['missing_migration', [first, third], 'DO 0', `${second.name}, which this program lacks`],
    ['missing_migration', MIGRATIONS, `DELETE FROM schema_migrations WHERE name = '${second.name}'`, second.name],
    [
      'missing_migration',
      MIGRATIONS,
      `UPDATE schema_migrations SET finishedAt = NULL WHERE name = '${second.name}'`,
      second.name,
    ],
    ['incomplete', MIGRATIONS, 'DROP TABLE deliveries', 'lacks tables: deliveries'],
    ['unrecorded', MIGRATIONS, 'DROP TABLE schema_migrations', 'no record of migrations'],
  ])('as %s (%#)', async (state, known, damage, words) => {
    const { sql, migrate, judge } = await open();
    await migrate([first, second, third]);
    await sql.execute(damage);
    const tables = await sql.rows('SHOW TABLES');
    expect(await judge(known)).toMatchObject({ state, usable: false, cure: expect.any(String) });
    await expect(migrate(known)).rejects.toThrow(words);
    expect(await sql.rows('SHOW TABLES')).toEqual(tables);
  });
});

describe('while a newer program migrates', () => {
  it('an instance goes on through a safe migration, and stops with the reason at one that is not', async () => {
    const environment = await testEnvironment();
    const served = await serve(environment);
    const { sql, migrate, judge } = await open(environment.DATABASE_URL);
    await served.addController('one');
    await served.saveJob('job', freestyle('true'));

    await migrate([...MIGRATIONS, SAFE]);
    expect(await judge()).toMatchObject({ state: 'ahead', usable: true });
    const another = await startScheduler(environment);
    expect(await another.run('job')).toMatchObject({ status: 'succeeded' });
    await another.stop();
    const renewals = async () =>
      (await sql.rows<{ renewals: number }>('SELECT renewals FROM leader_lease'))[0].renewals;
    const then = Number(await renewals());
    await until(async () => Number(await renewals()) > then + 2);
    expect(served.logged('stopping')).toEqual([]);

    await migrate([...MIGRATIONS, SAFE, UNSAFE]);
    const words = 'A newer jsched has migrated the database past what this one can use (9001-rename.sql).';
    expect(await served.exited).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
    await expect(startScheduler(environment)).rejects.toThrow(words);
  });
});
