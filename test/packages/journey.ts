import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import request from 'supertest';
import type { Api } from '../support/api';
import { AT_ONCE, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { until } from '../support/until';
import { MANIFEST, ROOT, run } from './tools';
import { processesIn, type User } from './user';

/** The page at that path, and each script and style sheet that it names. */
async function expectPage(url: string, path: string, root: string) {
  const { text } = await request(url).get(path).accept('text/html').expect(200);
  const files = [...text.matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)].map(([, file]) => new URL(file, url + root));
  expect(files.length).toBeGreaterThan(1);
  for (const { pathname } of files)
    await request(url)
      .get(pathname)
      .expect(200)
      .expect('content-type', /javascript|css/);
}

/** All that is read by its path at run time is there, and a build runs. */
export async function expectServing(user: User, api: Api) {
  const jsched = (line: string) =>
    user.run('jsched', line.split(' '), { JSCHED_URL: api.url, JSCHED_TOKEN: api.token });
  await expectPage(api.url, '/', '/');
  await expectPage(api.url, '/docs', '/docs');
  expect((await api.get('/hook').expect(200)).text).toContain('class JschedLink');
  expect(await jsched('--version')).toBe(`${MANIFEST.version}\n`);
  const jenkins = await api.addController('one');
  await writeFile(join(user.home, 'hello.xml'), freestyle('echo "Hello from build $BUILD_NUMBER"'), { mode: 0o644 });
  await jsched('jobs save hello hello.xml');
  expect(await jsched('build hello --follow')).toContain('Hello from build 1');
  return jenkins;
}

/** An installed `jsched` works on its private servers, and loses nothing to a `kill -9` or a restart. */
export async function expectLasting(user: User) {
  const { TMPDIR } = user.environment;
  const first = await user.serve();
  const jenkins = await expectServing(user, first);
  await first.saveJob('once', sleeper(), { onLoss: 'never', concurrency: { group: 'one', limit: 1 } });
  const running = await first.running(await first.submit('once', FOR_LONG));
  const waiting = await first.submit('once', AT_ONCE);
  expect((await processesIn(TMPDIR)).map(({ program }) => program)).toContain('mariadbd');
  await first.end('SIGKILL');

  const second = await user.serve();
  expect(second.token).toBe(first.token);
  expect(await second.cancel(running)).toMatchObject({ status: 'aborted' });
  expect(await second.ended(waiting)).toMatchObject({ status: 'succeeded' });
  expect(jenkins.executions).toHaveLength(3);
  expect(await second.end('SIGTERM')).toBe(0);
  expect([await processesIn(TMPDIR), await readdir(TMPDIR)]).toEqual([[], []]);

  // Only root could get at the files at all.
  const byOther = run('node', [join(ROOT, 'dist/main.js'), 'database', 'dump', 'x.sql'], { cwd: user.home });
  if (process.getuid() === 0) await expect(byOther).rejects.toThrow('Run this as that user');
  else await byOther;

  const third = await user.serve();
  const [hello] = (await third.read('/builds?job=hello')).items;
  expect(await third.log(hello)).toContain('Hello from build 1');
  await third.end('SIGKILL');
  await until(async () => (await processesIn(TMPDIR)).length === 0);
}
