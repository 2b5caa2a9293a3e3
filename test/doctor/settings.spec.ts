import { existsSync } from 'node:fs';
import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startJenkins } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { ADMIN_TOKEN } from '../support/scheduler';
import { codesOf, findingsOf, has, RECOMMENDED_SETTINGS } from './helpers';

// None of these checks opens a connection to a store.
const GOOD = {
  ...RECOMMENDED_SETTINGS,
  DATABASE_URL: 'mysql://u:hunter2@127.0.0.1:1/jsched',
  REDIS_URL: 'redis://127.0.0.1:1',
  PORT: '0',
  JSCHED_ADMIN_TOKEN: ADMIN_TOKEN,
  JSCHED_SECRET_KEY: 'a key for tests that is long enough',
};

describe('settings', () => {
  it('pass when they are good, whatever else the environment holds', async () => {
    const others = { PATH: '/bin', HOSTS: 'a', JSCHED_SERVICE_HOST: '10.0.0.1', JSCHED_PORT: 'tcp://10.0.0.1:80' };
    expect(await codesOf('settings risks machine', { ...GOOD, ...others })).toEqual(['ok', 'ok', 'ok']);
  });

  it('are all known as .env.example has them', async () => {
    const names = (await readFile(join(__dirname, '../../.env.example'), 'utf8')).match(/(?<=^#)\w+(?==)/gm);
    const findings = await findingsOf('settings', Object.fromEntries(names.map((name) => [name, '1'])));
    expect(findings.filter(({ code }) => code === 'unknown_setting')).toEqual([]);
  });

  it('are each named when they are bad', async () => {
    const bad = { PORT: '80a', DATABASE_URL: 'postgres://u:hunter2@db/x', JSCHED_ALERT_SLAK_URL: 'http://127.0.0.1:1' };
    const findings = await findingsOf('settings database', { ...GOOD, ...bad });
    expect(findings).toMatchObject([
      { level: 'problem', message: has('DATABASE_URL must look like') },
      { level: 'problem', message: has('PORT must be') },
      { level: 'problem', cure: 'Rename it to JSCHED_ALERT_SLACK_URL.' },
      { level: 'skipped', message: 'It needs DATABASE_URL.' },
    ]);
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });

  it.each([
    ['JSCHED_RATELIMIT', 'Rename it to JSCHED_RATE_LIMIT.'],
    ['JSCHED_SECERT_KEY', 'Rename it to JSCHED_SECRET_KEY.'],
    ['JSHED_LOG_LEVEL', 'Rename it to JSCHED_LOG_LEVEL.'],
    ['jsched_time_zone', 'Rename it to JSCHED_TIME_ZONE.'],
    ['JSCHED_DATABASE_URL', 'Rename it to DATABASE_URL.'],
    ['JSCHED_PORT', 'Rename it to PORT.'],
    ['JSCHED_FAVOURITE_COLOUR', 'Remove it'],
  ])('do not include %s: %s', async (name, cure) => {
    expect(await findingsOf('settings', { ...GOOD, [name]: '1' })).toMatchObject([
      { level: 'warning', code: 'unknown_setting', message: has(name), cure: has(cure) },
    ]);
  });

  it.each([
    ['weak_token', { JSCHED_ADMIN_TOKEN: 'password' }],
    ['weak_key', { JSCHED_SECRET_KEY: 'ab'.repeat(16) }],
    ['token_is_key', { JSCHED_ADMIN_TOKEN: ADMIN_TOKEN.repeat(2), JSCHED_SECRET_KEY: ADMIN_TOKEN.repeat(2) }],
    ['plain_api', { JSCHED_PUBLIC_URL: 'http://builds.test' }],
    ['untrusted_proxy', { JSCHED_PUBLIC_URL: 'https://builds.test' }],
    ['any_proxy', { JSCHED_TRUST_PROXY: '0.0.0.0/0' }],
    ['wide_callbacks', { JSCHED_CALLBACK_ALLOW: '::1,0.0.0.0/0' }],
    ['plain_database', { DATABASE_URL: 'mysql://db.test/jsched' }],
    ['plain_redis', { REDIS_URL: 'redis://cache.test' }],
    ['plain_redis', { REDIS_URL: 'redis+sentinel://a.test,b.test/main' }],
    ['unverified_tls', { NODE_TLS_REJECT_UNAUTHORIZED: '0' }],
    ['hasty_verdict', { JSCHED_DOWN_AFTER_MS: '1000' }],
    ['logs_go_early', { JSCHED_KEEP_LOGS_DAYS: '90', JSCHED_KEEP_BUILDS_DAYS: '30' }],
    ['no_alerts', { JSCHED_ALERT_WEBHOOK_URL: '' }],
  ])('have the risk %s with %j', async (code, risky) => {
    expect(await codesOf('risks', { ...GOOD, ...risky })).toEqual([`warning ${code}`]);
  });

  it('have no risk behind a proxy and with TLS', async () => {
    const proxy = { HOST: '::', JSCHED_PUBLIC_URL: 'https://builds.test', JSCHED_TRUST_PROXY: '10.0.0.0/8' };
    const stores = { DATABASE_URL: 'mysql://db.test/jsched?ssl=true', REDIS_URL: 'rediss://cache.test' };
    expect(await codesOf('risks', { ...GOOD, ...proxy, ...stores, JSCHED_CALLBACK_ALLOW: '10.0.0.0/8' })).toEqual([
      'ok',
    ]);
  });
});

describe('the machine', () => {
  it("has a port that is another program's, and a file in place of a folder", async () => {
    const [other, file] = [await startJenkins(), join(await temporaryFolder(), 'a file')];
    await writeFile(file, '');
    const settings = { ...GOOD, PORT: new URL(other.url).port, JSCHED_ARTIFACT_DIR: join(file, 'artifacts') };
    expect(await codesOf('machine', settings)).toEqual(['problem bad_folder', 'problem cannot_listen']);
  });

  it('has no data folder, and gets none', async () => {
    const JSCHED_DATA_DIR = join(await temporaryFolder(), 'data');
    const codes = await codesOf('settings machine database redis', { JSCHED_DATA_DIR, PORT: '0' });
    expect([codes, existsSync(JSCHED_DATA_DIR)]).toEqual([
      ['ok', 'warning no_installation', 'skipped', 'skipped'],
      false,
    ]);
  });

  it('has a data folder that all can read, and that has lost its key', async () => {
    const JSCHED_DATA_DIR = await temporaryFolder();
    await mkdir(join(JSCHED_DATA_DIR, 'mariadb'));
    await chmod(JSCHED_DATA_DIR, 0o755);
    expect(await codesOf('machine', { JSCHED_DATA_DIR, PORT: '0' })).toEqual(['warning readable', 'problem key_lost']);
  });
});
