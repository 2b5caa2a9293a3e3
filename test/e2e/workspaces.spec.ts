import type { Api } from '../support/api';
import { AT_ONCE, CONCURRENT, FOR_LONG, freestyle, git, parameters, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const CHECKS_OUT = freestyle('sleep $T', CONCURRENT + parameters('T') + git('https://git.example/app.git', 'main'));
const SLOW_CLONE = { executors: 1, cloneMs: 600_000 };

const whereOf = ({ attempts }) => attempts.at(-1).controller;
const workspacesAre = (api: Api, items: object[], job = 'app') =>
  until(async () => expect((await api.read(`/jobs/${job}/workspaces`)).items).toMatchObject(items) ?? true);

describe('affinity', () => {
  /** The job has been built on `home`, whose only slot another job then takes. */
  async function withBusyHome(policy: object) {
    const api = await startScheduler();
    await api.addController('other');
    await api.addController('home', { executors: 1, capabilities: { labels: ['home'] } });
    await api.saveJob('app', CHECKS_OUT, policy);
    await api.saveJob('blocker', sleeper(), { requires: { labels: 'home' } });
    await api.run('app', { ...AT_ONCE, requires: { labels: 'home' } });
    const repeat = await api.run('app', AT_ONCE);
    expect([whereOf(repeat), (await api.log(repeat)).includes('Cloning')]).toEqual(['home', false]);
    return { api, blocker: await api.running(await api.submit('blocker', FOR_LONG)) };
  }

  it('prefers the workspace, and by default does not wait for it', async () => {
    const { api } = await withBusyHome({});
    const build = await api.run('app', AT_ONCE);
    expect([whereOf(build), (await api.log(build)).includes('Cloning')]).toEqual(['other', true]);
  });

  it('waits the stated time for it', async () => {
    const { api } = await withBusyHome({ affinityWait: '2s' });
    const { attempts, createdAt } = await api.run('app', AT_ONCE);
    expect(attempts[0].controller).toBe('other');
    expect(Date.parse(attempts[0].createdAt) - Date.parse(createdAt)).toBeGreaterThanOrEqual(2000);
  });

  it.each([
    [{ affinityWait: '10m' }, 'awaiting_workspace'],
    [{ affinity: 'stick' }, 'sticks_elsewhere'],
  ])('with %j starts there when it can', async (policy, reason) => {
    const { api, blocker } = await withBusyHome(policy);
    const build = await api.waitsFor(await api.submit('app', AT_ONCE), reason);
    await api.cancel(blocker);
    expect((await api.ended(build)).attempts).toMatchObject([{ controller: 'home', warm: true }]);
  });

  it.each([
    ['on request', (api: Api) => api.delete('/jobs/app/workspaces').expect(204)],
    ['when the job is renamed', (api: Api) => api.post('/jobs/app/rename', { name: 'renamed' }).expect(200)],
  ])('is forgotten %s', async (_, forget) => {
    const { api } = await withBusyHome({ affinity: 'stick' });
    const build = await api.waitsFor(await api.submit('app', AT_ONCE), 'sticks_elsewhere');
    await forget(api);
    expect(whereOf(await api.ended(build))).toBe('other');
  });
});

describe('a warm-up', () => {
  it('goes to as many fitting controllers as the job says, and spreads jobs over them', async () => {
    const api = await startScheduler();
    for (const name of ['a', 'b', 'c']) await api.addController(name, { capabilities: { labels: ['docker'] } });
    const unfit = await api.addController('unfit');
    await api.put('/scheduling', { warmUp: 1 }).expect(200);
    const warm = (controller: string) => ({ controller, workspaces: 1, warmUp: { status: 'done' } });
    await api.saveJob('app', CHECKS_OUT, { requires: { labels: 'docker' }, warmUp: 2 });
    await workspacesAre(api, [warm('a'), warm('b')]);
    await api.saveJob('next', CHECKS_OUT, { requires: { labels: 'docker' } });
    await workspacesAre(api, [warm('c')], 'next');
    await api.post('/jobs/next/warm-up', { controllers: 9 }).expect(204);
    await workspacesAre(api, [warm('a'), warm('b'), warm('c')], 'next');
    expect(unfit.executions).toEqual([]);
  });

  it('gives its slot up to a build, under the next leader too, and tries again later', async () => {
    const old = await startScheduler();
    const jenkins = await old.addController('one', SLOW_CLONE);
    await old.saveJob('real', sleeper());
    await old.saveJob('app', CHECKS_OUT, { warmUp: 1 });
    await until(() => jenkins.executions[0]);
    const api = await startScheduler(old.environment);
    await old.stop();
    expect(await api.run('real', AT_ONCE)).toMatchObject({ status: 'succeeded', attempts: [{}] });
    await until(() => jenkins.executions[2]);
    expect(jenkins.executions.map(({ result }) => result)).toEqual(['ABORTED', 'SUCCESS', null]);
    await workspacesAre(api, [{ workspaces: 0, warmUp: { status: 'running' } }]);
  });

  it('has left the workspace before a build of its job enters it', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { ...SLOW_CLONE, executors: 4 });
    await api.saveJob('app', CHECKS_OUT, { warmUp: 1 });
    await until(() => jenkins.executions[0]);
    await api.running(await api.submit('app', AT_ONCE));
    const [warmUp, build] = jenkins.executions;
    expect(warmUp.result).toBe('ABORTED');
    expect(warmUp.finishedAt).toBeLessThanOrEqual(build.startedAt);
    await workspacesAre(api, [{ warmUp: { status: 'skipped', reason: 'a build of the job fetches its code there' } }]);
  });

  it('waits for a controller, for a slot, and for the end of a pause', async () => {
    const api = await startScheduler();
    await api.saveJob('real', sleeper());
    await api.saveJob('app', CHECKS_OUT, { warmUp: 1 });
    await api.post('/jobs/app/pause').expect(204);
    const jenkins = await api.addController('one', { executors: 1 });
    await workspacesAre(api, [{ warmUp: { status: 'waiting' } }]);
    const build = await api.running(await api.submit('real', FOR_LONG));
    await api.post('/jobs/app/resume').expect(204);
    await api.cancel(build);
    await workspacesAre(api, [{ workspaces: 1, warmUp: { status: 'done' } }]);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['real', expect.stringMatching(/^jsched-warm-up-/)]);
  });

  it('is refused for a job that names no code', async () => {
    const api = await startScheduler();
    await api.saveJob('app', sleeper(), { warmUp: 1 });
    expect((await api.post('/jobs/app/warm-up').expect(409)).body.code).toBe('nothing_to_fetch');
  });
});
