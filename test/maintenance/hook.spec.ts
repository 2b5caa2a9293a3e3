import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { HookOptions, SimulatorOptions } from '../../src/devtools/simulator';
import { EventCenter } from '../../src/events/event-center';
import { JenkinsClient } from '../../src/jenkins/client/jenkins-client';
import { ManualClock } from '../contract/manual-clock';
import { accessTo, type Api, bodyOf, startJenkins } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { AT_ONCE, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { auditOf, has, pollEvery } from './helpers';

const HOUR_MS = 3_600_000;

/** The settings of a hook, and a way to wait for the next line of its log that holds some text. */
async function hookFor(api: Api, name: string, rest: Partial<HookOptions> = {}) {
  const lines: string[] = [];
  const { token } = await api.as('default', 'enrolment');
  const hook = { url: api.url, token, name, log: (line: string) => lines.push(line), ...rest };
  const says = (text: string) =>
    until(() => {
      expect(lines).toContainEqual(has(text));
      return lines.splice(0, lines.findIndex((line) => line.includes(text)) + 1).at(-1);
    });
  return { hook, says };
}

async function enrolled(api: Api, name: string, options: SimulatorOptions = {}, rest: Partial<HookOptions> = {}) {
  const { hook, says } = await hookFor(api, name, rest);
  const jenkins = await startJenkins({ ...options, hook });
  return { jenkins, hook, says, greeting: await says('registered as') };
}

const namesIn = async (api: Api) => (await api.read('/controllers')).items.map(({ name }) => name);

describe('a controller with the hook', () => {
  it('registers itself with what it has, and runs a build that needs it', async () => {
    const api = await startScheduler();
    const registered = [];
    api.app.get(EventCenter).on('controller.registered', (event) => registered.push(event));
    await api.saveJob('app', freestyle('true'), { requires: { labels: 'docker', tools: { jdk: '8' } } });
    const build = await api.submit('app');
    const tools = { jdk: ['1.8.0', '17.0.2'], gcc: ['12.2.0'] };
    const { jenkins } = await enrolled(api, 'new', { labels: ['docker'], executors: 3 }, { tools });

    expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{ controller: 'new' }] });
    expect(await api.read('/controllers/new')).toMatchObject({
      url: jenkins.url,
      hook: true,
      slots: 3,
      capabilities: { labels: ['docker'], languages: ['c', 'c++', 'java'], tools },
    });
    expect(registered).toHaveLength(1);
    const entries = await auditOf(api, 'hook.enrol');
    expect(entries).toMatchObject([{ target: 'new', actor: has('enrolment') }]);
    expect(entries[0].details.key).toBe(entries[0].details.apiToken);
    expect(JSON.stringify([entries, api.logs])).not.toContain(jenkins.token);
  });

  it('goes on building while the scheduler is unavailable, and registers when it is back', async () => {
    const api = await startScheduler();
    const relay = await startRelay(api.url);
    relay.set('refusing');
    const { hook, says } = await hookFor(api, 'patient', { url: relay.url });
    const jenkins = await startJenkins({ hook });
    await says('not registered yet');
    await byHand(jenkins, '/createItem?name=own', freestyle('true'));
    await byHand(jenkins, '/job/own/build?delay=0sec');
    await until(() => jenkins.executions[0]?.result === 'SUCCESS');
    expect(await namesIn(api)).toEqual([]);
    relay.set('open');
    await says('registered as patient');
    await api.controllerIs('patient', { state: 'up' });
  });

  it('shuts down though the scheduler never answers', async () => {
    const routes = [];
    const server = createServer(({ url }, answer) => routes.push(url) === 1 && answer.end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onCleanup(() => server.close().closeAllConnections());
    const lines = [];
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const jenkins = await startJenkins({ hook: { url, token: 'any', log: (line) => lines.push(line) } });
    await until(() => lines.length > 0);
    await jenkins.shutDown();
    expect([jenkins.running, routes]).toEqual([false, ['/api/v1/hook/enrol', '/api/v1/hook/events']]);
  });

  it("keeps an operator's values, drain and tenants when it reports again", async () => {
    const api = await startScheduler();
    const tools = { jdk: ['17'], go: ['1.20'], node: ['20'] };
    const { jenkins, hook, says } = await enrolled(api, 'one', { labels: ['found'] }, { tools });
    const capabilities = { labels: ['stated'], tools: { jdk: ['21'], node: [] } };
    bodyOf(await api.put('/controllers/one', { url: jenkins.url, username: 'admin', capabilities, tenants: ['a'] }));
    bodyOf(await api.post('/controllers/one/drain', { reason: 'a new disk' }));
    jenkins.configure({ hook: { ...hook, tools: { ...tools, go: ['1.22'] } } });
    await jenkins.restart();

    expect(await says('registered as')).toBe('registered as one. It is drained: a new disk.');
    const controller = await api.read('/controllers/one');
    expect(controller).toMatchObject({ tenants: ['a'], reported: { labels: ['found'], tools: { jdk: ['17'] } } });
    expect(controller.capabilities).toEqual({
      labels: ['stated'],
      languages: ['go', 'java', 'javascript'],
      tools: { go: ['1.22'], jdk: ['21'] },
    });
  });

  it("can't take over a name, whether its owner is up or down", async () => {
    pollEvery(100);
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '1000' });
    const [owners, others] = [[await api.addController('stated'), (await enrolled(api, 'hooked')).jenkins], []];
    for (const name of ['STATED', 'hooked']) {
      const { hook, says } = await hookFor(api, name);
      others.push({ says, jenkins: await startJenkins({ hook }) });
      await says('HTTP 403');
    }
    for (const owner of owners) await owner.crash();
    for (const name of ['stated', 'hooked']) await api.controllerIs(name, { state: 'down' });
    for (const { jenkins, says } of others) {
      await jenkins.restart();
      await says("which an enrolment token can't replace");
    }
    expect((await api.read('/controllers')).items).toMatchObject([{ url: owners[1].url }, { url: owners[0].url }]);
  });

  it('takes its name to a new address by its key and an approval, but not while the original answers', async () => {
    pollEvery(100);
    const api = await startScheduler();
    const { jenkins: original, hook, says } = await enrolled(api, 'one');
    const clone = await startJenkins();
    await clone.shutDown();
    clone.restore(original.backup());
    clone.configure({ hook });
    await clone.boot();
    await says('still answers at another address');
    expect((await api.read('/controllers')).items).toMatchObject([{ url: original.url }]);
    await original.crash();
    await says("awaits an operator's approval");
    bodyOf(await api.post('/controllers/one/approve', { url: clone.url }));
    await says('registered as one');
    await api.controllerIs('one', { url: clone.url, state: 'up' });
  });

  it("inherits nothing with another controller's old address", async () => {
    const api = await startScheduler();
    const { jenkins: old } = await enrolled(api, 'payments');
    await api.put('/fleet', { requireApproval: true }).expect(200);
    const port = Number(new URL(old.url).port);
    await old.close();
    const { hook, says } = await hookFor(api, 'stranger');
    const stranger = await startJenkins({ hook, port });
    await says('registered as "payments"; change or remove');
    await stranger.close();
    expect((await enrolled(api, 'payments', { port })).greeting).toContain('approval');
    expect(await api.read('/controllers/payments')).toMatchObject({ approved: false, drained: true });
  });

  it('waits for approval, which neither a resume nor a restart gives', async () => {
    const api = await startScheduler();
    bodyOf(await api.put('/fleet', { requireApproval: true }));
    const { jenkins, hook, says, greeting } = await enrolled(api, 'new');
    expect(greeting).toContain("awaits an operator's approval");
    await api.saveJob('app', freestyle('true'));
    const build = await api.reaches(await api.submit('app'), { waiting: { message: has('approval') } });
    expect((await api.post('/controllers/new/resume').expect(409)).body.code).toBe('not_approved');
    await api.post('/controllers/new/approve').auth(hook.token, { type: 'bearer' }).expect(403);
    await jenkins.restart();
    expect(await says('registered as')).toContain('approval');
    expect(jenkins.triggers).toEqual([]);

    expect(bodyOf(await api.post('/controllers/new/approve'))).toMatchObject({ approved: true, drained: false });
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    await api.addController('stated');
    await api.controllerIs('stated', { approved: true });
  });

  it.each([
    ['its own address', false],
    ['another address', true],
  ])('keeps the entry that an operator made for %s', async (_, proxied) => {
    const api = await startScheduler();
    const jenkins = await startJenkins();
    const url = proxied ? (await startRelay(jenkins.url)).url.replace(/\/$/, '') : jenkins.url;
    bodyOf(await api.put('/controllers/ci-1', { ...accessTo(jenkins), url, capabilities: { labels: ['stated'] } }));
    const { hook, says } = await hookFor(api, 'its-host-name', { tools: { go: ['1.22'] } });
    jenkins.configure({ hook });
    // The hook speaks before any poll has seen the new process: first without a key that we know, then with one.
    pollEvery(HOUR_MS);
    for (let start = 0; start < 2; start++) {
      await jenkins.restart();
      expect(await says('registered as')).toBe('registered as ci-1.');
    }
    expect((await api.read('/controllers')).items).toMatchObject([
      { name: 'ci-1', url, hook: true, capabilities: { labels: ['stated'], tools: { go: ['1.22'] } } },
    ]);
  });
});

describe("the hook's pushes", () => {
  it('refill a slot, and tell of a restart, with no regular poll', async () => {
    pollEvery(HOUR_MS);
    const api = await startScheduler();
    const { jenkins, says } = await enrolled(api, 'one', { executors: 1 });
    await api.saveJob('app', sleeper());
    const first = await api.running(await api.submit('app', FOR_LONG));
    const second = await api.waitsFor(await api.submit('app', { parameters: { T: 0.3 } }), 'no_free_slot');
    await byHand(jenkins, '/job/app/1/stop');
    expect([(await api.ended(first)).status, (await api.ended(second)).status]).toEqual(['aborted', 'succeeded']);

    await jenkins.shutDown();
    await api.controllerIs('one', { paused: 'shutting down' });
    const third = await api.submit('app', AT_ONCE);
    await jenkins.boot();
    await says('registered as');
    expect(await api.ended(third)).toMatchObject({ status: 'succeeded', attempts: [{ status: 'succeeded' }] });
  });

  it('are not needed, and count only with the key', async () => {
    const api = await startScheduler();
    const relay = await startRelay(api.url);
    const { hook } = await enrolled(api, 'one', {}, { url: relay.url });
    relay.set('refusing');
    await api.saveJob('app', freestyle('sleep 0.2'));
    expect(await api.run('app')).toMatchObject({ status: 'succeeded' });
    const push = { name: 'one', key: 'k'.repeat(32), session: 'any', event: 'stopping' };
    await api.post('/hook/events', push).auth(hook.token, { type: 'bearer' }).expect(404);
  });
});

describe.each([
  ['with the installed', true, false],
  ['with the loaded', false, true],
  ['without the', false, false],
])('%s hook', (_, installed, loadHook) => {
  const hooked = installed || loadHook;

  it(`a crash replays ${hooked ? "only the controller's own items" : 'our items too'}`, async () => {
    const api = await startScheduler();
    bodyOf(await api.put('/fleet', { loadHook }));
    const jenkins = installed ? (await enrolled(api, 'one')).jenkins : await api.addController('one');
    await api.saveJob('deploy', freestyle('true'), { onLoss: 'never' });
    await byHand(jenkins, '/createItem?name=own', freestyle('true'));
    await byHand(jenkins, '/job/own/build?delay=1000sec');
    // The queue is saved between our trigger and its start.
    jenkins.onRequest = ({ path }) => path.includes('/buildWith') && queueMicrotask(() => jenkins.saveQueue());
    expect(await api.run('deploy')).toMatchObject({ status: 'succeeded' });
    await jenkins.crash();
    await jenkins.boot();

    await until(async () => JSON.parse(await readOn(jenkins, '/queue/api/json')).items.length === 1);
    await byHand(jenkins, '/job/own/build?delay=0sec');
    await until(() => jenkins.executions.some(({ job, result }) => job === 'own' && result));
    expect(jenkins.executions.filter(({ job }) => job === 'deploy')).toHaveLength(hooked ? 1 : 2);
  });

  it(`a copy's timer ${hooked ? 'is refused' : 'fires'}, and another job's fires`, async () => {
    const clock = new ManualClock();
    const { url } = await startJenkins();
    const jenkins = await startJenkins({ clock, hook: installed ? { url, token: 'any' } : undefined });
    const client = new JenkinsClient({
      url: jenkins.url,
      username: 'admin',
      secret: jenkins.token,
      caCertificate: null,
    });
    if (loadHook) await client.scripts.loadHook('abc').finally(() => client.close());
    const timer =
      '<triggers><hudson.triggers.TimerTrigger><spec>* * * * *</spec></hudson.triggers.TimerTrigger></triggers>';
    const stamp = '<description>[Managed by Jenkins Scheduler abc, job 1, version id 1. Its name: copy]</description>';
    await byHand(jenkins, '/createItem?name=copy', freestyle('true', stamp + timer));
    await byHand(jenkins, '/createItem?name=own', freestyle('true', stamp + timer));
    await clock.advance(61_000);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(hooked ? ['own'] : ['copy', 'own']);
  });
});
