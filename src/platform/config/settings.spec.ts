import { readFileSync } from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { Settings } from './settings';

const GOOD = {
  DATABASE_URL: 'mysql://u:p%40ss@db/jsched',
  REDIS_URL: 'redis://cache',
  JSCHED_ADMIN_TOKEN: 'long-enough',
  JSCHED_SECRET_KEY: 'k'.repeat(32),
};

describe('settings', () => {
  it('have defaults, and ignore spaces, case and empty values', () => {
    const { env, publicUrl } = new Settings({ ...GOOD, PORT: ' 8080\r', HOST: '', JSCHED_LOG_LEVEL: 'WARN' });
    expect(env).toMatchObject({
      DATABASE_URL: { password: 'p@ss', port: 3306 },
      JSCHED_LOG_LEVEL: 'warn',
      JSCHED_DOWN_AFTER_MS: 15_000,
    });
    expect(publicUrl).toBe('http://127.0.0.1:8080');
  });

  it.each([
    ['0.0.0.0', ['127.0.0.1', '169.254.0.9', '2001:db8::7', '192.0.2.7'], 'http://192.0.2.7:3000'],
    ['::', ['::1', 'fe80::1', '2001:db8::7'], 'http://[2001:db8::7]:3000'],
    ['0.0.0.0', ['127.0.0.1', '2001:db8::7'], 'http://127.0.0.1:3000'],
    ['ci.test', ['192.0.2.7'], 'http://ci.test:3000'],
  ])('give HOST=%s on a machine with %j the public URL %s', (HOST, addresses, url) => {
    const eth0 = addresses.map((address) => ({ address, family: address.includes(':') ? 'IPv6' : 'IPv4' }));
    const spy = jest.spyOn(os, 'networkInterfaces').mockReturnValue({ eth0 } as never);
    const { publicUrl } = new Settings({ ...GOOD, HOST });
    spy.mockRestore();
    expect(publicUrl).toBe(url);
  });

  it.each([
    [{}, 500],
    [{ JSCHED_TRUST_PROXY: '10.0.0.0/8' }, 10_000],
    [{ JSCHED_TRUST_PROXY: '10.0.0.0/8', JSCHED_SHUTDOWN_DELAY_MS: '0' }, 0],
  ])('with %j go on serving for %i ms after a signal', (given, ms) =>
    expect(new Settings({ ...GOOD, ...given }).env.JSCHED_SHUTDOWN_DELAY_MS).toBe(ms),
  );

  it('read a list of Sentinels', () => {
    expect(new Settings({ ...GOOD, REDIS_URL: 'redis+sentinel://:pw@a:1,b/main/2' }).env.REDIS_URL).toMatchObject({
      sentinels: [
        { host: 'a', port: 1 },
        { host: 'b', port: 26_379 },
      ],
      name: 'main',
      password: 'pw',
      db: 2,
    });
  });

  it.each([
    ['DATABASE_URL', 'postgres://u:hunter2@db/x'],
    ['REDIS_URL', 'hunter2'],
    ['PORT', '80a'],
    ['JSCHED_SECRET_KEY', 'hunter2'],
    ['JSCHED_CALLBACK_ALLOW', '10.0.0.0/33'],
    ['JSCHED_QUEUE_THRESHOLD', '0'],
  ])('name a bad %s, and do not repeat it', (name, value) => {
    expect(() => new Settings({ ...GOOD, [name]: value })).toThrow(new RegExp(`^${name} must (?!.*hunter2).*$`));
  });

  it('are all in .env.example', () => {
    const example = readFileSync(join(__dirname, '../../../.env.example'), 'utf8');
    expect(Object.keys(new Settings(GOOD).env).filter((name) => !example.includes(`#${name}=`))).toEqual([]);
  });
});
