import { Settings } from '../config/settings';
import { proxyFor } from './proxy-rules';

const NEEDED = {
  DATABASE_URL: 'mysql://db.test/jsched',
  REDIS_URL: 'redis://redis.test',
  JSCHED_ADMIN_TOKEN: 'a-token-for-tests',
  JSCHED_SECRET_KEY: 'a key for tests that is long enough',
};

function proxyOf(url: string, environment: Record<string, string>) {
  const { protocol, hostname: host, port } = new URL(url);
  const { proxyRules } = new Settings({ ...NEEDED, ...environment });
  return proxyFor(proxyRules, { protocol, host, port: Number(port || 443) })?.host;
}

describe('the proxy', () => {
  it.each([
    ['https://a.test', {}, undefined],
    ['https://a.test', { HTTPS_PROXY: 'one.test:3128' }, 'one.test:3128'],
    ['https://a.test', { HTTPS_PROXY: 'one.test', https_proxy: 'https://two.test' }, 'two.test'],
    ['https://a.test', { HTTP_PROXY: 'one.test' }, undefined],
    ['http://a.test', { HTTPS_PROXY: 'one.test' }, undefined],
    ['http://a.test', { http_proxy: 'one.test' }, 'one.test'],
    ['http://a.test', { http_proxy: 'one.test', no_proxy: 'a.test' }, undefined],
  ])('for %s with %j is %s', (url, environment, proxy) => expect(proxyOf(url, environment)).toBe(proxy));

  it.each([
    ['localhost', '', true],
    ['127.0.0.1', '', true],
    ['[::1]', '', true],
    ['a.test', '*', true],
    ['a.test', 'b.test, A.test', true],
    ['x.a.test.', '.a.test', true],
    ['x.a.test', '*.a.test', true],
    ['xa.test', 'a.test', false],
    ['a.test:8443', 'a.test:8443', true],
    ['a.test', 'a.test:8443', false],
    ['10.1.2.3', '10.0.0.0/8', true],
    ['11.1.2.3', '10.0.0.0/8,fd00::/8,2.3', false],
    ['[fd00::1]', 'fd00::/8', true],
    ['[fd00::1]:8443', '[fd00::1]:8443', true],
  ])('is passed by for %s with NO_PROXY "%s": %s', (host, NO_PROXY, direct) => {
    expect(proxyOf(`https://${host}`, { HTTPS_PROXY: 'one.test', NO_PROXY }) === undefined).toBe(direct);
  });

  it.each(['socks5://me:hunter2@one.test', 'http://me:hunter2%@one.test'])('%s stops the start', (HTTPS_PROXY) => {
    expect(() => new Settings({ ...NEEDED, HTTPS_PROXY })).toThrow(/^HTTPS_PROXY must look like (?!.*hunter2).*$/);
  });
});
