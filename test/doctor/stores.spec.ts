import { Keyring } from '../../src/platform/crypto/keyring';
import { BOTH, databaseOf, idOf, OLD, ONLY_NEW, ONLY_OLD, restart, rotate } from '../key-rotation/helpers';
import { onCleanup } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { freePort, ownMariaDb, startOwnRedis } from '../support/own-servers';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { connectTo, newDatabase } from '../support/stores';
import { until } from '../support/until';
import { codesOf, findingsOf, has } from './helpers';

const NEEDED = 'SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP, REFERENCES';

describe('the database', () => {
  const server = ownMariaDb(() => ['--skip-name-resolve', '--log-bin=log', '--version=10.6.0-MariaDB']);
  const OLD_VERSION = 'warning old_version';

  /** A user with a database of its own, after the root has run `statements`. */
  async function after(...statements: string[]) {
    const root = await connectTo(server.url);
    const reset = `SET GLOBAL read_only = 0, binlog_format = 'ROW', sync_binlog = 1, innodb_flush_log_at_trx_commit = 1,
      max_allowed_packet = 16777216, max_connections = 500, init_connect = ''`;
    const user = [
      "CREATE OR REPLACE USER app IDENTIFIED BY 'hunter2-hunter2'",
      'DROP DATABASE IF EXISTS our_db',
      'CREATE DATABASE our_db',
    ];
    for (const statement of [reset, ...user, `GRANT ${NEEDED} ON \`our\\_%\`.* TO app`, ...statements])
      await root.query(statement);
    return { DATABASE_URL: `mysql://app:hunter2-hunter2@127.0.0.1:${server.port}/our_db` };
  }

  it.each([
    ['SET GLOBAL read_only = 1', 'problem read_only'],
    ["SET GLOBAL binlog_format = 'STATEMENT'", 'problem binlog_format'],
    ['SET GLOBAL innodb_flush_log_at_trx_commit = 2', 'warning not_durable'],
    ['SET GLOBAL sync_binlog = 0', 'warning binlog_not_durable'],
    ['SET GLOBAL max_allowed_packet = 1048576', 'problem small_packet'],
    ['SET GLOBAL max_connections = 40', 'warning few_connections'],
    ['ALTER USER app WITH MAX_USER_CONNECTIONS 10', 'problem few_connections'],
  ])('after %s has the %s', async (statement, code) => {
    expect(await codesOf('database', await after(statement))).toEqual([OLD_VERSION, code]);
  });

  it('has too few connections left', async () => {
    const settings = await after('SET GLOBAL max_connections = 57');
    await Promise.all(Array.from({ length: 40 }, () => connectTo(server.url)));
    expect(await codesOf('database', settings)).toEqual([OLD_VERSION, 'warning connections_used_up']);
  });

  it('is out of reach, and the checks that need it are skipped', async () => {
    const { DATABASE_URL: url } = await after();
    for (const [DATABASE_URL, message, cure] of [
      [url.replace('hunter2-', 'wrong-'), 'Access denied', 'Check the user and the password'],
      [url.replace('our_db', 'our_other'), 'Unknown database', 'Create the database'],
      [url.replace(`${server.port}`, `${await freePort()}`), 'ECONNREFUSED', 'Check that it runs'],
      [`${url}?ssl=true`, 'does not speak TLS', 'Switch TLS on'],
    ]) {
      expect(await findingsOf('database grants', { DATABASE_URL })).toMatchObject([
        { level: 'problem', code: 'unreachable', message: has(message), cure: has(cure) },
        { level: 'skipped' },
      ]);
    }
  });

  it('lacks grants, and serves builds once the cures have been run', async () => {
    const settings = await after('REVOKE ALL, GRANT OPTION FROM app', 'GRANT SELECT, ALTER ON our_db.* TO app');
    const root = await connectTo(server.url);
    await root.query('GRANT ALL ON ourXdb.* TO app');
    const findings = await findingsOf('grants', settings);
    expect(findings).toMatchObject([
      { level: 'problem', code: 'cannot_run', message: has('lacks INSERT, UPDATE, DELETE on') },
      { level: 'problem', code: 'cannot_migrate' },
    ]);
    for (const { cure } of findings) await root.query(cure);
    expect(await codesOf('grants', settings)).toEqual(['ok']);
    const api = await startScheduler(settings);
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
    await root.query('REVOKE ALTER ON our_db.* FROM app');
    expect(await codesOf('grants', settings)).toEqual(['warning cannot_migrate']);
  });

  it('has its grants by a role, or by a pattern', async () => {
    expect(await codesOf('grants', await after())).toEqual(['ok']);
    const role = [
      'CREATE OR REPLACE ROLE r',
      'GRANT ALL ON our_db.* TO r',
      'GRANT r TO app',
      'SET DEFAULT ROLE r FOR app',
    ];
    expect(await codesOf('grants', await after('REVOKE ALL, GRANT OPTION FROM app', ...role))).toEqual(['ok']);
  });

  it('is the one whose clock is off, unless this machine agrees with it', async () => {
    const ahead = await after("SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP() + 600'");
    const settings = { ...ahead, REDIS_URL: process.env.TEST_REDIS_URL };
    expect(await findingsOf('clocks', settings)).toMatchObject([
      {
        level: 'warning',
        message: expect.stringMatching(/of the database is [56]\d\d s ahead of that of this machine/),
      },
    ]);
    const now = jest.spyOn(Date, 'now').mockImplementation(() => new Date().getTime() + 600_000);
    onCleanup(() => now.mockRestore());
    expect(await findingsOf('clocks', settings)).toMatchObject([
      { message: expect.stringMatching(/of Redis is \d+ s behind/) },
    ]);
    expect(await findingsOf('clocks', { ...settings, ...(await after()) })).toMatchObject([
      { message: has('The clock of this machine is') },
    ]);
  });
});

describe('the schema and the key', () => {
  it('are good in an empty database, which stays empty', async () => {
    const DATABASE_URL = await newDatabase();
    expect(await codesOf('schema key controllers', { DATABASE_URL, ...ONLY_OLD })).toEqual([
      'ok',
      'ok',
      'warning no_controllers',
    ]);
    expect((await (await connectTo(DATABASE_URL)).query('SHOW TABLES'))[0]).toEqual([]);
  });

  it('are followed through a rotation, damage and an upgrade', async () => {
    let api = await startScheduler(ONLY_OLD);
    const { rows } = await databaseOf(api);
    const keyWith = (keys: object) => findingsOf('key', { ...api.environment, ...keys });
    expect(await codesOf('schema key', api.environment)).toEqual(['ok', 'ok']);
    expect(await findingsOf('key controllers', { ...api.environment, ...ONLY_NEW })).toMatchObject([
      { code: 'wrong_key', message: has(idOf(OLD)) },
      { level: 'skipped' },
    ]);
    expect(await keyWith(BOTH)).toMatchObject([{ code: 'rotation_unfinished', cure: has('Restart them') }]);
    api = await restart(api, BOTH);
    expect(await keyWith(BOTH)).toMatchObject([{ code: 'rotation_unfinished', cure: has('jsched keys rotate') }]);
    await rotate(api);
    expect(await keyWith(BOTH)).toMatchObject([{ code: 'old_key_unused', cure: has('The old key may go') }]);
    await api.stop();

    await rows('UPDATE installation SET signingKey = ?', new Keyring(OLD).encrypt(idOf(OLD), 'lost'));
    expect(await keyWith(ONLY_NEW)).toMatchObject([{ code: 'signing_key_damaged' }]);
    await expect(restart(api, ONLY_NEW)).rejects.toThrow('signing key is damaged');
    await rows("INSERT INTO schema_migrations VALUES ('9999-later.sql', '', FALSE, NULL)");
    expect(await codesOf('schema', api.environment)).toEqual(['problem too_new']);
  });
});

describe('Redis', () => {
  it.each([
    ['', 'ok'],
    ['maxmemory-policy allkeys-lru', 'problem eviction'],
    ['maxmemory 100kb', 'warning memory'],
    ['cluster-enabled yes\ncluster-port PORT', 'problem cluster'],
    ['replicaof 127.0.0.1 PORT', 'problem replica'],
    ['requirepass hunter2', 'problem unreachable'],
    ['user default on nopass ~other:* &* +@all', 'problem not_allowed'],
    ['user default on nopass ~* resetchannels +@all', 'problem not_allowed'],
    ['user default on nopass ~* &* +@all -@scripting', 'problem not_allowed'],
  ])('with "%s" is %s', async (lines, code) => {
    const { url } = await startOwnRedis([lines.replace('PORT', `${await freePort()}`)]);
    expect(await codesOf('redis', { REDIS_URL: url })).toEqual([code]);
  });

  it('is a Sentinel', async () => {
    const { url } = await startOwnRedis([], { sentinel: true });
    expect(await codesOf('redis', { REDIS_URL: url })).toEqual(['problem sentinel']);
  });

  it('serves builds with the rights that the cure names, and is left as it was', async () => {
    const { url, admin } = await startOwnRedis(['user app on >hunter2 +ping +info +eval']);
    const REDIS_URL = url.replace('//', '//app:hunter2@');
    const [{ cure }] = await findingsOf('redis', { REDIS_URL });
    await admin.call('ACL', 'SETUSER', 'app', ...cure.split(': ')[1].split(' '));
    expect([await codesOf('redis', { REDIS_URL }), await admin.dbsize()]).toEqual([['ok'], 0]);
    const api = await startScheduler({ REDIS_URL, JSCHED_RATE_LIMIT: '1000' });
    await api.saveJob('job', freestyle('true'));
    const build = await api.submit('job');
    await until(async () => (await api.read('/queue')).hot === 1);
    await api.addController('one');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    expect(await admin.call('ACL', 'LOG')).toEqual([]);
  });
});

it('ends, and names them, when both stores are frozen', async () => {
  const [database, redis] = [await startRelay(await newDatabase()), await startRelay(process.env.TEST_REDIS_URL)];
  const settings = { DATABASE_URL: database.url, REDIS_URL: redis.url };
  for (const relay of [database, redis]) relay.set('frozen');
  expect(await codesOf('database redis', settings, 600)).toEqual(['problem unreachable', 'problem unreachable']);
});
