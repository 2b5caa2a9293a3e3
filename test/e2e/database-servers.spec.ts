// Servers that are set up otherwise than ours. These tests run on MariaDB, and with TEST_DATABASE=mysql on MySQL.
import { cp, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { MariaDb } from '../../rig/mariadb.mjs';
import { Sandbox } from '../../rig/sandbox.mjs';
import { Database } from '../../src/platform/database/database';
import { isDatabaseUnavailable } from '../../src/platform/database/database-errors';
import { lockConfiguration } from '../../src/platform/database/locks';
import { isSwitchedOn } from '../../src/platform/database/read-only';
import { codesOf } from '../doctor/helpers';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { connect } from '../support/connect';
import { fastestFolder } from '../support/global-setup';
import { freestyle, parameters } from '../support/job-xml';
import { migratedDatabase } from '../support/migrated-database';
import { runMySql, startMySql } from '../support/mysql';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

const KIND = process.env.TEST_DATABASE ?? 'mariadb';
const urlAt = (socket: string, database = 'jsched') =>
  `mysql://root@localhost/${database}?socket=${encodeURIComponent(socket)}`;

describe('a database server', () => {
  let empty: Sandbox;
  beforeAll(async () => {
    empty = new Sandbox(await fastestFolder());
    const server = await (KIND === 'mysql' ? startMySql(empty) : MariaDb.start(empty, {}));
    const root = await connect(urlAt(server.socket, 'mysql'));
    await root.query('CREATE DATABASE IF NOT EXISTS jsched');
    await root.end();
    await server.process.end('SIGTERM');
  });
  afterAll(() => empty.close());

  /** Starts a server on a copy of the files of one that has stopped. */
  async function copyOf({ folder }: Sandbox, flags: string[] = []) {
    const sandbox = new Sandbox(await fastestFolder());
    onCleanup(() => sandbox.close());
    await cp(join(folder, KIND), join(sandbox.folder, KIND), { recursive: true });
    if (KIND === 'mysql') return { sandbox, ...(await runMySql(sandbox, flags)) };
    const server = new MariaDb(sandbox, { flags });
    await server.start();
    return server;
  }

  it('with autocommit off and other defaults of its own stores and finds the same', async () => {
    const { socket } = await copyOf(empty);
    const root = await connectTo(urlAt(socket));
    await root.query('CREATE USER app');
    await root.query('GRANT ALL ON jsched.* TO app');
    const mode = `ANSI,NO_BACKSLASH_ESCAPES${KIND === 'mysql' ? '' : ',EMPTY_STRING_IS_NULL'}`;
    await root.query(`SET GLOBAL autocommit = 0, completion_type = 'CHAIN', sql_mode = '${mode}', sql_safe_updates = 1,
      sql_select_limit = 1, max_join_size = 1, foreign_key_checks = 0, init_connect = 'SET NAMES latin1'`);
    const DATABASE_URL = urlAt(socket).replace('root', 'app');
    const api = await startScheduler({ DATABASE_URL });
    await api.addController('one');
    await api.saveJob('job', freestyle('true', parameters('TEXT')));
    const TEXT = `报告 😀 \\' "x"`;
    const builds = await Promise.all([1, 2, 3].map(() => api.run('job', { parameters: { TEXT } })));
    expect(builds).toMatchObject(Array(3).fill({ status: 'succeeded', parameters: { TEXT } }));
    expect((await api.read('/builds')).items).toHaveLength(3);

    const database = api.app.get(Database);
    await database.execute('UPDATE builds SET requestedBy = ?', [TEXT]);
    expect((await root.query('SELECT requestedBy FROM builds'))[0]).toEqual(Array(3).fill({ requestedBy: TEXT }));
    expect(await codesOf('schema key', api.environment)).toEqual(['ok', 'ok']);
  });

  it('that comes back with innodb_read_only is left for the new writer', async () => {
    const first = await copyOf(empty);
    // As with a cluster's host name, a change moves new connections alone.
    const endpoint = join(await temporaryFolder(), 'endpoint');
    const pointAt = ({ socket }) => rm(endpoint, { force: true }).then(() => symlink(socket, endpoint));
    await pointAt(first);
    const api = await startScheduler({ DATABASE_URL: urlAt(endpoint) });
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    await api.run('job');

    await first.process.end('SIGTERM');
    const [reader, writer] = await Promise.all([copyOf(first.sandbox, ['--innodb-read-only']), copyOf(first.sandbox)]);
    const onReader = await connectTo(urlAt(reader.socket));
    const connectionsTo = async () => Number((await onReader.query("SHOW STATUS LIKE 'Connections'"))[0][0].Value);
    const before = await connectionsTo();
    await pointAt(reader);
    await until(async () => (await connectionsTo()) > before + 6);
    expect((await fetch(`${api.url}/health/ready`)).status).toBe(503);
    expect((await api.post('/builds', { job: 'job' }).expect(503)).body.code).toBe('database_away');
    expect(await codesOf('database', api.environment)).toContain('problem read_only');
    for (const write of ['UPDATE builds SET priority = 1', 'INSERT INTO leader_epoch VALUES ()', 'DELETE FROM builds'])
      expect(await onReader.query(write).catch((error) => isDatabaseUnavailable(error) || error)).toBe(true);

    await pointAt(writer);
    await until(async () => (await fetch(`${api.url}/health/ready`)).ok);
    expect(await api.run('job')).toMatchObject({ number: 2, status: 'succeeded' });
  });
});

it.each([
  [0, false],
  ['OFF', false],
  [1, true],
  ['ON', true],
  ['NO_LOCK_NO_ADMIN', true],
])('a read_only of %j is on: %s', (value, on) => expect(isSwitchedOn(value)).toBe(on));

describe('a proxy in front of the database', () => {
  /** Turns each statement that matches into one that does nothing. */
  async function dropping(statement: RegExp) {
    const relay = await startRelay(await migratedDatabase());
    relay.rewrite = (sent) =>
      Buffer.from(
        sent.toString('latin1').replace(statement, (found) => 'DO 0'.padEnd(found.length)),
        'latin1',
      );
    return relay.url;
  }

  it('that drops a plain SET of a timeout, as ProxySQL does, leaves no lock to a frozen instance', async () => {
    const DATABASE_URL = await dropping(/SET (SESSION )?\w+_timeout = \w+$/);
    const [api, other] = await Promise.all([startScheduler({ DATABASE_URL }), connectTo(DATABASE_URL)]);
    let taken: unknown;
    const frozen = api.app.get(Database).transaction(async (tx) => {
      await lockConfiguration(tx);
      [taken] = await other.query('SELECT id FROM installation FOR UPDATE');
    });
    expect(await frozen.catch(isDatabaseUnavailable)).toBe(true);
    expect(taken).toHaveLength(1);
    expect(await codesOf('database', api.environment)).not.toContain('problem idle_limit_ignored');
  });

  it('that drops every SET of a timeout is named at the start and by the doctor', async () => {
    const api = await startScheduler({ DATABASE_URL: await dropping(/SET .*_timeout = \w+$/) });
    expect(api.logs).toContainEqual(expect.objectContaining({ msg: expect.stringContaining('keep its locks') }));
    expect(await codesOf('database', api.environment)).toContain('problem idle_limit_ignored');
  });
});
