import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { accessTo, bodyOf, startJenkins } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

describe('a controller', () => {
  it('is registered, changed, listed and removed, with its slots and plugins from Jenkins', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('One', { executors: 3, capabilities: { labels: ['docker'] } });
    expect(await api.read('/controllers/one')).toMatchObject({
      name: 'One',
      state: 'up',
      slots: 3,
      plugins: { git: expect.any(String) },
    });
    await api
      .put('/controllers/one', { url: jenkins.url, username: 'admin', capabilities: { tools: { Go: '1.20' } } })
      .expect(200);
    expect((await api.read('/controllers')).items).toMatchObject([
      { capabilities: { labels: [], tools: { go: ['1.20'] } } },
    ]);
    await api.saveJob('job', freestyle('sleep 600'));
    const build = await api.running(await api.submit('job'));
    expect((await api.delete('/controllers/one').expect(409)).body.code).toBe('in_use');
    await api.post(`/builds/${build.id}/cancel`);
    await api.ended(build);
    await api.delete('/controllers/one').expect(204);
    await api.get('/controllers/one').expect(404);
  });

  it('is refused with what is wrong', async () => {
    const api = await startScheduler();
    const known = await api.addController('known');
    const page = await listening(createServer((_, response) => response.end('<html>')));
    const cases = [
      [{ ...accessTo(known), url: page }, 'not_jenkins', 'does not lead to a Jenkins'],
      [{ ...accessTo(await startJenkins()), apiToken: 'wrong' }, 'wrong_credentials', 'apiToken'],
      [accessTo(await startJenkins({ deny: ['Overall/Read'] })), 'missing_permission', 'Overall/Read'],
      [accessTo(await startJenkins({ deny: ['Job/Create'] })), 'missing_permission', 'Job/Create'],
      [accessTo(await startJenkins({ executors: 0 })), 'no_executors', 'no executors'],
      [{ ...accessTo(known), url: known.url.replace('127.0.0.1', 'localhost') }, 'duplicate_controller', '"known"'],
    ] as const;
    for (const [access, code, words] of cases) {
      expect((await api.post('/controllers/new/plan', access)).body.code).toBe(code);
      expect((await api.put('/controllers/new', access)).body).toMatchObject({
        code,
        detail: expect.stringContaining(words),
      });
    }
    expect((await api.read('/controllers')).items).toHaveLength(1);
  });

  it('may be away when it is registered', async () => {
    const api = await startScheduler();
    const jenkins = await startJenkins();
    await jenkins.crash();
    const twin = { ...accessTo(jenkins), url: jenkins.url.replace('127.0.0.1', 'localhost') };
    expect(bodyOf(await api.put('/controllers/one', accessTo(jenkins)))).toMatchObject({
      state: 'down',
      problem: expect.stringContaining('unreachable'),
    });
    await api.put('/controllers/twin', twin).expect(200);
    await api.saveJob('job', freestyle('true'));
    const build = await api.submit('job');
    await jenkins.boot();
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    await until(async () =>
      (await api.read('/controllers')).items.some(({ problem }) => problem?.includes('registered as')),
    );
    await until(
      async () =>
        (await api.read('/controllers')).items
          .map(({ state }) => state)
          .sort()
          .join() === 'down,up',
    );
  });

  it('works with a password, across a restart that ends its crumb', async () => {
    const api = await startScheduler();
    const jenkins = await startJenkins({ password: 'pass wörd:1' });
    await api.put('/controllers/one', { url: jenkins.url, username: 'admin', password: 'pass wörd:1' }).expect(200);
    await api.saveJob('job', freestyle('true'));
    await api.run('job');
    await jenkins.restart();
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
    expect(jenkins.executions).toHaveLength(2);
  });

  it('works behind a private authority', async () => {
    const cwd = await temporaryFolder();
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    await promisify(execFile)('openssl', request.split(' '), { cwd });
    const [key, cert] = await Promise.all(['key', 'cert'].map((name) => readFile(join(cwd, name), 'utf8')));
    const [api, jenkins] = await Promise.all([startScheduler(), startJenkins({ tls: { key, cert } })]);
    expect((await api.put('/controllers/one', accessTo(jenkins))).body.code).toBe('untrusted_certificate');
    await api
      .put('/controllers/one', { ...accessTo(jenkins), caCertificate: cert.replaceAll('\n', '\r\n') })
      .expect(200);
    await api.saveJob('job', freestyle('true'));
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it("can be registered with an enrolment token, which can't take over another's name", async () => {
    const api = await startScheduler();
    const enrolment = await api.as('default', 'enrolment');
    await enrolment.addController('one');
    await enrolment.put('/controllers/one', accessTo(await startJenkins())).expect(403);
  });
});

it('names the password when that is what Jenkins refused', async () => {
  const [api, { url }] = await Promise.all([startScheduler(), startJenkins({ password: 'right' })]);
  const { body } = await api.put('/controllers/one', { url, username: 'admin', password: 'wrong' }).expect(422);
  expect(body).toMatchObject({ code: 'wrong_credentials', errors: [{ field: 'password' }] });
});

it('keeps no client for a controller that was removed', async () => {
  const api = await startScheduler();
  await api.addController('one');
  const fleet = api.app.get(FleetService);
  const controller = await fleet.readByName('one');
  const client = fleet.client(controller);
  await fleet.all();
  expect(fleet.client(controller)).toBe(client);
  await api.delete('/controllers/one').expect(204);
  await until(async () => (await fleet.all()).length === 0 && fleet.client(controller) !== client);
});
