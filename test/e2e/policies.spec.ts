import { accessTo, bodyOf } from '../support/api';
import { AT_ONCE, CONCURRENT, FOR_LONG, freestyle, git, parameters, sleeper } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const whereOf = ({ attempts }) => attempts.at(-1).controller;

describe('a long build', () => {
  /** The job `long` has once taken over a second, and now a build of it locks `big`. */
  async function locked() {
    const api = await startScheduler();
    await api.put('/scheduling', { lockShare: 0.8 }).expect(200);
    await api.addController('small', { executors: 1 });
    await api.saveJob('long', sleeper(), { longAfter: '1s', onLoss: 'never' });
    await api.saveJob('short', sleeper());
    const first = await api.run('long', { parameters: { T: 1.1 } });
    expect((await api.why(first)).placed).toMatchObject({ controller: 'small', locks: false });
    const big = await api.addController('big', { executors: 4, capabilities: { labels: ['big'] } });
    const long = await api.running(await api.submit('long', FOR_LONG));
    const blocked = await api.waitsFor(
      await api.submit('short', { ...AT_ONCE, requires: { labels: 'big' } }),
      'locked',
    );
    return { api, big, long, blocked };
  }

  it('locks the controller with the most free slots, through a change of leader, until it ends', async () => {
    const { api: old, big, long, blocked } = await locked();
    expect((await old.why(long)).placed).toMatchObject({
      locks: true,
      why: 'big had the most free slots for a long build; the build is long, so it locks the controller',
    });
    const api = await startScheduler(old.environment);
    await old.stop();
    expect(whereOf(await api.run('short', AT_ONCE))).toBe('small');
    await api.waitsFor(blocked, 'locked');
    expect(big.executions).toHaveLength(1);
    await api.cancel(long);
    expect(await api.ended(blocked)).toMatchObject({ status: 'succeeded' });
  });

  it("locks no more than the fleet's share, and lets go when that is lowered", async () => {
    const { api, blocked } = await locked();
    const second = await api.running(await api.submit('long', FOR_LONG));
    expect((await api.why(second)).placed).toMatchObject({ locks: false, why: expect.stringContaining('lockShare') });
    await api.put('/scheduling', { lockShare: 0.5 }).expect(200);
    expect(await api.ended(blocked)).toMatchObject({ status: 'succeeded' });
  });
});

describe('a build of several slots', () => {
  it('has them gathered for it, also by the next leader', async () => {
    const old = await startScheduler();
    const jenkins = await old.addController('one');
    await old.saveJob('short', sleeper());
    await old.saveJob('wide', sleeper(), { slots: 2 });
    const running = await old.running(await old.submit('short', FOR_LONG));
    await old.submit('wide', AT_ONCE);
    const later = await old.waitsFor(await old.submit('short', AT_ONCE), 'reserved');
    const api = await startScheduler(old.environment);
    await old.stop();
    await api.cancel(running);
    await api.ended(later);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['short', 'wide', 'short']);
  });
});

describe('a build of an older version', () => {
  it("has the controller's copy cleared for it, and the newer ones say so", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { executors: 4 });
    const xml = (branch: string) =>
      freestyle('sleep $T', CONCURRENT + parameters('T') + git('https://git.example/a.git', branch));
    await api.saveJob('app', xml('old'));
    await api.post('/queue/pause').expect(204);
    await api.submit('app', AT_ONCE);
    await api.saveJob('app', xml('new'));
    const urgent = await api.submit('app', { ...FOR_LONG, priority: 9 });
    const later = await api.submit('app', AT_ONCE);
    await api.post('/queue/resume').expect(204);
    await api.running(urgent);
    await api.waitsFor(later, 'making_way');
    await api.cancel(urgent);
    await api.ended(later);
    expect(jenkins.executions.map((it) => it.number)).toEqual([2, 1, 3]);
  });
});

describe('priority', () => {
  it("comes from the build, its job or the fleet, up to the tenant's highest", async () => {
    const api = await startScheduler();
    const web = await api.as('web', 'admin', { maxPriority: 6 });
    await api.put('/scheduling', { priority: 3 }).expect(200);
    for (const priority of [null, 4, 8]) await web.saveJob(`p${priority}`, sleeper(), { priority });
    const builds = [await web.submit('pnull'), await web.submit('p4'), await web.submit('p8')];
    builds.push(await web.submit('p8', { priority: 0 }));
    expect(builds.map(({ priority }) => priority)).toEqual([3, 4, 6, 0]);
    for (const [path, body] of [
      ['/builds', { job: 'p4', priority: 7 }],
      [`/builds/${builds[0].id}/priority`, { priority: 7 }],
    ] as const)
      expect((await web.post(path, body).expect(403)).body.code).toBe('priority_too_high');
  });

  it('gives way to a build that has waited long enough', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { executors: 1 });
    await api.saveJob('urgent', sleeper(), { priority: 9 });
    await api.saveJob('patient', sleeper(), { priority: 8, ageing: '1s' });
    const first = await api.running(await api.submit('urgent', FOR_LONG));
    const patient = await api.submit('patient', AT_ONCE);
    const urgent = await api.submit('urgent', AT_ONCE);
    await until(() => Date.now() - Date.parse(patient.createdAt) > 1000);
    await api.cancel(first);
    await api.ended(urgent);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['urgent', 'patient', 'urgent']);
    expect((await api.why(patient)).placed.why).toContain('waited long enough');
  });
});

describe('tenants', () => {
  async function tenantsWith(quotas: Record<string, object>, executors: number) {
    const api = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '5' });
    const jenkins = await api.addController('one', { executors });
    const tenants = [];
    for (const [name, quota] of Object.entries(quotas)) {
      const tenant = await api.as(name, 'admin', quota);
      await tenant.saveJob(name, sleeper());
      tenants.push(tenant);
    }
    return { api, jenkins, tenants };
  }

  it('share slots by their weights', async () => {
    const { api, jenkins, tenants } = await tenantsWith({ big: { weight: 3 }, small: {} }, 8);
    await api.post('/queue/pause').expect(204);
    for (const [index, job] of ['big', 'small'].entries())
      for (let n = 0; n < 10; n++) await tenants[index].submit(job, FOR_LONG);
    await api.post('/queue/resume').expect(204);
    await until(() => jenkins.executions.length === 8);
    expect(jenkins.executions.filter(({ job }) => job === 'big')).toHaveLength(6);
  });

  it("lend idle slots, and get the next free one though another's backlog fills the hot window", async () => {
    const { jenkins, tenants } = await tenantsWith({ big: {}, small: {} }, 2);
    const [big, small] = tenants;
    const builds = [];
    for (let n = 0; n < 20; n++) builds.push(await big.submit('big', FOR_LONG));
    await Promise.all(builds.slice(0, 2).map(big.running));
    const late = await small.submit('small', FOR_LONG);
    expect((await small.why(late)).ahead).toEqual({ ofTenant: 0, ofOthers: 0, next: [] });
    await big.cancel(builds[0]);
    await small.running(late);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['big', 'big', 'small']);
  });

  it('run no more than their cap, until it is raised', async () => {
    const { api, tenants } = await tenantsWith({ web: { maxRunning: 1 } }, 4);
    const [web] = tenants;
    await web.running(await web.submit('web', FOR_LONG));
    const second = await web.waitsFor(await web.submit('web', AT_ONCE), 'tenant_cap');
    await api.put('/tenants/web', { maxRunning: 2 }).expect(200);
    expect(await web.ended(second)).toMatchObject({ status: 'succeeded' });
  });

  it('stay off a controller that is kept for others', async () => {
    const { api, jenkins, tenants } = await tenantsWith({ web: {}, ios: {} }, 2);
    const [web, ios] = tenants;
    const keepFor = (...names: string[]) => api.put('/controllers/one', { ...accessTo(jenkins), tenants: names });
    expect(bodyOf(await keepFor('IOS')).tenants).toEqual(['ios']);
    const kept = await web.waitsFor(await web.submit('web', AT_ONCE), 'other_tenants');
    await ios.run('ios', AT_ONCE);
    expect(jenkins.executions).toMatchObject([{ job: 'ios' }]);
    bodyOf(await keepFor('ios', 'web'));
    expect(await web.ended(kept)).toMatchObject({ status: 'succeeded' });
  });
});

describe('a concurrency group', () => {
  const to = (ENV: string, T = 600, rest = {}) => ({ parameters: { ENV, T }, ...rest });

  it('runs its builds in order across jobs and controllers, and holds up no other', async () => {
    const api = await startScheduler();
    const fleet = [await api.addController('a'), await api.addController('b')];
    for (const job of ['deploy', 'migrate'])
      await api.saveJob(job, sleeper('ENV'), { concurrency: { group: 'to-$ENV' } });
    const first = await api.running(await api.submit('deploy', to('生产 eu')));
    expect(first.group).toBe('to-生产 eu');
    const second = await api.submit('migrate', to(' 生产 EU', 0.1, { priority: 0 }));
    const third = await api.submit('deploy', to('生产 eu', 0, { priority: 9 }));
    expect(await api.run('deploy', to('test', 0))).toMatchObject({ status: 'succeeded' });
    await api.waitsFor(second, 'group_full');
    expect((await api.why(third)).ahead.next).toEqual([{ id: second.id, job: 'migrate' }]);
    expect((await api.read(`/builds?group=${encodeURIComponent('TO-生产 eu')}`)).items).toHaveLength(3);
    await api.cancel(first);
    await api.ended(third);
    const runs = fleet.flatMap(({ executions }) => executions).filter(({ parameters }) => parameters.ENV !== 'test');
    runs.sort((a, b) => a.startedAt - b.startedAt);
    expect(runs.map(({ parameters }) => parameters.T)).toEqual(['600', '0.1', '0']);
    expect(runs.slice(1).filter((run, index) => run.startedAt < runs[index].finishedAt)).toEqual([]);
  });

  it("is each tenant's own", async () => {
    const api = await startScheduler();
    await api.addController('one');
    for (const name of ['web', 'ios']) {
      const tenant = await api.as(name, 'admin');
      await tenant.saveJob(name, sleeper(), { concurrency: { group: 'deploy' } });
      expect(await tenant.running(await tenant.submit(name, FOR_LONG))).toMatchObject({ group: 'deploy' });
      expect((await tenant.read(`/jobs/${name}/controllers`)).waiting.reason).toBe('group_full');
    }
  });

  it('lets the newest build replace those that wait, and calls their callers back', async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    await api.addController('one');
    await api.saveJob('deploy', sleeper('ENV'), { concurrency: { group: '$ENV', replace: true } });
    const running = await api.running(await api.submit('deploy', to('live')));
    const burst = await Promise.all(
      Array.from({ length: 8 }, () => api.submit('deploy', to('live', 0, { callbackUrl: receiver.url }))),
    );
    const [newest, ...older] = burst.sort((a, b) => b.id - a.id);
    await api.run('deploy', to('test', 0));
    for (const build of older)
      await api.reaches(build, { status: 'aborted', reason: expect.stringMatching(/^replaced by build \d+$/) });
    await until(() => older.every(({ id }) => String(receiver.typesOf(id)) === 'build.aborted'));
    await api.running(running);
    await api.cancel(running);
    expect(await api.ended(newest)).toMatchObject({ status: 'succeeded' });
  });

  it.each([
    ['to-$STAGE', 'names "STAGE", which is no parameter of the job; it has T, ENV'],
    ['costs 5$', 'has a "$" that names no parameter'],
  ])('named %s is refused', async (group, words) => {
    const api = await startScheduler();
    const { body } = await api.put('/jobs/deploy', { configXml: sleeper('ENV'), concurrency: { group } }).expect(400);
    expect(body.detail).toContain(words);
  });

  it('needs a value for its name', async () => {
    const api = await startScheduler();
    await api.saveJob('deploy', sleeper('ENV'), { concurrency: { group: 'to-${ENV}' } });
    const { body } = await api.post('/builds', { job: 'deploy' }).expect(400);
    expect(body.detail).toContain('parameters.ENV needs a value');
    expect((await api.post('/builds', { job: 'deploy', ...to('a\nb') }).expect(400)).body.detail).toContain('one line');
  });
});
