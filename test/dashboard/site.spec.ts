import files from 'node:fs/promises';
import request from 'supertest';
import { pageAnswerFor } from '../../src/insight/dashboard/page-routing';
import { onCleanup } from '../support/cleanup';
import { startScheduler } from '../support/scheduler';

const browse = (url: string, path: string) => request(url).get(path).accept('text/html');

it.each([
  ['/', false, { page: 200 }],
  ['/jobs/team%2Fapp/versions', true, { page: 200 }],
  ['/builds/7/console', false, { page: 200 }],
  ['/builds/7/consoleText', true, { page: 200 }],
  ['/builds/7/consoleText', false, { redirect: '../../api/v1/builds/7/log' }],
  ['/builds/7//consoleText', false, { redirect: '../../../api/v1/builds/7/log' }],
  ['/builds/7/artifact/out/a.jar', false, { redirect: '../../../../api/v1/builds/7/artifacts/out%2Fa.jar' }],
  ['/builds/7/api/json', false, null],
  ['/builds/7//testReport/api/xml', false, null],
  ['/builds/7/api/json', true, { page: 200 }],
  ['/nowhere', true, { page: 404 }],
  ['/nowhere', false, null],
  ['/api/v1/nowhere', true, null],
])('%s, from a browser: %s, is answered with %j', (path, fromBrowser, answer) => {
  expect(pageAnswerFor(path, fromBrowser)).toEqual(answer);
});

it('serves the page without a token, under a policy that allows nothing from outside, and its files compressed', async () => {
  const { url } = await startScheduler();
  const [page, again] = [await browse(url, '/builds/7/').expect(200), await browse(url, '/').expect(200)];

  const policy = page.headers['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; .*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|https?:/);
  expect(policy).not.toBe(again.headers['content-security-policy']);
  expect(page.text).toContain('<base href="../../">');
  const [script] = /\/assets\/[^"]+\.js/.exec(page.text);
  const { headers } = await request(url).get(script).set('accept-encoding', 'gzip').expect(200);
  expect(headers).toMatchObject({ 'content-encoding': 'gzip', 'cache-control': expect.stringContaining('immutable') });
  await request(url).get('/assets/gone.js').expect(404);
});

it("roots the page at the public address's prefix, for a request that came by that address", async () => {
  const { url } = await startScheduler({ JSCHED_PUBLIC_URL: 'https://tools.example.com/ci' });
  expect((await browse(url, '/').set('x-forwarded-host', 'tools.example.com')).text).toContain('<base href="/ci/">');
  expect((await browse(url, '/')).text).toContain('<base href="./">');
});

it('serves the API without a built dashboard, and says how to build it', async () => {
  const api = await startScheduler();
  const reading = jest.spyOn(files, 'readFile').mockRejectedValueOnce(new Error('ENOENT'));
  onCleanup(() => reading.mockRestore());

  expect((await browse(api.url, '/').expect(404)).body.detail).toContain('npm run build');
  await api.get('/me').expect(200);
});
