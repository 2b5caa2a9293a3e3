import { copyFile, writeFile } from 'node:fs/promises';
import { Settings } from '../../src/platform/config/settings';
import { RedisConnection } from '../../src/platform/redis/redis-connection';
import { type Certificates, makeCertificates } from '../support/certificates';
import { freestyle } from '../support/job-xml';
import { freePort, ownMariaDb, startOwnRedis } from '../support/own-servers';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { connectTo, newDatabase } from '../support/stores';
import { until } from '../support/until';

const MUTUAL = 'ca=ca.crt&cert=client.crt&key=client.key';
const UNTRUSTED = /not signed by a trusted authority.*ca=PATH/s;
const MISNAMED = /is for another name.*servername=NAME/s;

let certificates: Certificates;

async function present(name: string) {
  for (const part of ['crt', 'key'])
    await copyFile(certificates.path(`${name}.${part}`), certificates.path(`db.${part}`));
}

const mariaDb = ownMariaDb(async (folder) => {
  const { path } = (certificates = await makeCertificates(folder));
  await present('by-address');
  const files = [`--ssl-ca=${path('ca.crt')}`, `--ssl-cert=${path('db.crt')}`, `--ssl-key=${path('db.key')}`];
  return [...files, '--require-secure-transport', '--skip-name-resolve'];
});

async function runsBuilds(settings: Record<string, string>) {
  const api = await startScheduler(settings);
  await api.addController('one');
  await api.saveJob('job', freestyle('true'));
  expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  return api;
}

describe('the database', () => {
  async function urlOf(options: string, { host = '127.0.0.1', shows = 'by-address', requires = 'NONE' } = {}) {
    const root = await connectTo(mariaDb.url);
    await present(shows);
    await root.query('FLUSH SSL');
    await root.query(`CREATE OR REPLACE USER app IDENTIFIED BY 'hunter2' REQUIRE ${requires}`);
    await root.query('GRANT ALL ON jsched.* TO app');
    return `mysql://app:hunter2@${host}:${mariaDb.port}/jsched?${certificates.query(options)}`;
  }

  it('is used with a private authority and a client certificate, and again after it froze', async () => {
    const relay = await startRelay(await urlOf(MUTUAL, { requires: 'X509' }));
    const api = await runsBuilds({ DATABASE_URL: relay.url });
    relay.set('frozen');
    await api.post('/builds', { job: 'job' }).expect(503);
    relay.set('open');
    await until(async () => (await fetch(`${api.url}/health/ready`)).ok);
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it.each([
    ['ca=ca.crt', { host: 'localhost', shows: 'by-name' }],
    ['ca=ca.crt&servername=localhost', { shows: 'by-name' }],
  ])('is used by its name with %s', async (options, server) => {
    const api = await startScheduler({ DATABASE_URL: await urlOf(options, server) });
    await api.get('/controllers').expect(200);
  });

  it('takes a bundle of authorities as Windows saves it, by a path with a bare space', async () => {
    const { path, pem } = certificates;
    await writeFile(path('all.pem'), `\uFEFF${pem('ca.crt')}${pem('stranger.crt')}`.replaceAll('\n', '\r\n'));
    const api = await startScheduler({ DATABASE_URL: await urlOf(`ca=${path('all.pem')}`) });
    await api.get('/controllers').expect(200);
  });

  it.each([
    ['ssl=true', {}, UNTRUSTED],
    ['ca=stranger.crt', {}, UNTRUSTED],
    ['ca=ca.crt', { host: 'localhost' }, MISNAMED],
    ['ca=ca.crt', { shows: 'by-name' }, MISNAMED],
    ['ca=ca.crt&servername=other.test', {}, MISNAMED],
    ['ca=ca.crt', { requires: 'X509' }, /Access denied.*client certificate/s],
    ['ca=ca.crt&cert=stranger.crt&key=stranger.key', {}, /client certificate/],
    ['', {}, /ssl=true|must use TLS/],
  ])('is refused with "%s" and %j', async (options, server, cause) => {
    await expect(startScheduler({ DATABASE_URL: await urlOf(options, server) })).rejects.toThrow(cause);
  });
});

describe('Redis', () => {
  const tlsOn = (port: number, shows = 'by-address') => [
    `tls-port ${port}`,
    `tls-cert-file "${certificates.path(`${shows}.crt`)}"`,
    `tls-key-file "${certificates.path(`${shows}.key`)}"`,
    `tls-ca-cert-file "${certificates.path('ca.crt')}"`,
    'tls-replication yes',
  ];

  async function master(shows?: string) {
    const port = await freePort();
    return { port, ...(await startOwnRedis(tlsOn(port, shows))) };
  }

  async function sentinelOf(masterPort: number, shows?: string) {
    const port = await freePort();
    const watching = [`sentinel monitor main 127.0.0.1 ${masterPort} 1`];
    return { port, ...(await startOwnRedis([...tlsOn(port, shows), ...watching], { sentinel: true })) };
  }

  it('is used with a private authority and a client certificate', async () => {
    const { port, admin } = await master();
    const api = await runsBuilds({ REDIS_URL: `rediss://127.0.0.1:${port}?${certificates.query(MUTUAL)}` });
    expect(await admin.keys('jsched:*')).not.toEqual([]);
    // As a socket does that gets an alert and then a reset.
    const { stream } = api.app.get(RedisConnection).client;
    expect(() => ['alert', 'reset'].map((words) => stream.emit('error', new Error(words)))).not.toThrow();
  });

  it('is found through Sentinel, also after a failover', async () => {
    const [first, port] = [await master('by-name'), await freePort()];
    await first.admin.config('SET', 'repl-diskless-sync-delay', '0');
    const second = await startOwnRedis([...tlsOn(port, 'by-name'), `replicaof 127.0.0.1 ${first.port}`]);
    await until(async () => (await first.admin.info('replication')).includes('state=online'));
    const sentinel = await sentinelOf(first.port, 'by-name');
    const hosts = `127.0.0.1:${await freePort()},127.0.0.1:${sentinel.port}`;
    const api = await runsBuilds({
      REDIS_URL: `rediss+sentinel://${hosts}/main?${certificates.query(MUTUAL)}&servername=localhost`,
    });
    await until(() => sentinel.admin.call('SENTINEL', 'FAILOVER', 'main'));
    await until(async () => (await second.admin.info('replication')).includes('role:master'));
    await first.stop();
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it('stops the start with the cause when a certificate or the login is wrong', async () => {
    const [DATABASE_URL, { port }, named] = [await newDatabase(), await master(), await master('by-name')];
    const [sentinel, ofNamed] = [await sentinelOf(port), await sentinelOf(named.port)];
    const plain = await freePort();
    await startOwnRedis([`port ${plain}`, 'requirepass hunter2']);
    const refusals: [string, RegExp][] = [
      [`rediss://127.0.0.1:${port}`, UNTRUSTED],
      [`rediss://127.0.0.1:${port}?ca=stranger.crt`, UNTRUSTED],
      [`rediss://localhost:${port}?${MUTUAL}`, MISNAMED],
      [`rediss://127.0.0.1:${named.port}?${MUTUAL}`, MISNAMED],
      [`rediss://127.0.0.1:${port}?ca=ca.crt`, /wants a client certificate/],
      [`rediss+sentinel://127.0.0.1:${sentinel.port}/main?ca=stranger.crt`, /the Sentinel .* trusted authority/],
      [`rediss+sentinel://127.0.0.1:${ofNamed.port}/main?${MUTUAL}`, /the master .* for another name/],
      [`rediss+sentinel://127.0.0.1:${sentinel.port}/other?${MUTUAL}`, /knows no master "other"/],
      [`redis://:wrong@127.0.0.1:${plain}`, /refuses the login/],
    ];
    for (const [url, cause] of refusals)
      await expect(startScheduler({ DATABASE_URL, REDIS_URL: certificates.query(url) })).rejects.toThrow(cause);
  });
});

describe('a URL', () => {
  it.each([
    ['DATABASE_URL', 'mysql://u:hunter2@db/x?sslmode=require', 'has the unknown option "sslmode"; it takes ssl, ca'],
    ['DATABASE_URL', 'mysql://u:hunter2@db/x?ssl=1', 'true or false for its option "ssl"'],
    ['DATABASE_URL', 'mysql://db/x?ssl=false&ca=ca.crt', 'beside ssl=false'],
    ['DATABASE_URL', 'mysql://db/x?ca=missing.crt', "missing.crt, which can't be read (ENOENT)"],
    ['DATABASE_URL', 'mysql://db/x?ca=ca.key', 'holds no certificate'],
    ['DATABASE_URL', 'mysql://db/x?key=-----BEGIN hunter2', 'must give the path'],
    ['REDIS_URL', 'redis://cache?ca=ca.crt', 'must begin with rediss://'],
    ['REDIS_URL', 'redis://cache?tls=true', 'unknown option "tls"'],
    ['REDIS_URL', 'rediss://cache?cert=client.crt', 'both of the options'],
    ['REDIS_URL', 'rediss://cache?cert=client.crt&key=client.crt', 'holds no private key'],
    ['REDIS_URL', 'rediss://cache?cert=client.crt&key=ca.key', 'does not belong'],
  ])('in %s is refused as %s', (name, url, words) => {
    const check = () => Settings.checkPresent({ [name]: certificates.query(url) });
    expect(check).toThrow(words);
    expect(check).toThrow(new RegExp(`^${name} (?!.*hunter2)`));
  });
});
