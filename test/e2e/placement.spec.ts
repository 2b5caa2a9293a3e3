import { DEFAULT_PLUGINS } from '../../src/devtools/simulator';
import { accessTo, startJenkins } from '../support/api';
import { byHand } from '../support/by-hand';
import { CONCURRENT, freestyle, git, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const JAVA = {
  labels: ['docker', 'linux'],
  languages: ['Java'],
  tools: { JDK: ['1.8.0_292', '17.0.2'], maven: '3.9.6' },
};
const GO = { labels: ['docker', 'arm'], languages: ['go'], tools: { go: ['1.20.14'], gcc: ['12'] } };

describe('placement', () => {
  it('sends each build to the controller that fits', async () => {
    const api = await startScheduler();
    await api.addController('java', { capabilities: JAVA });
    await api.addController('go', { capabilities: GO });
    await api.saveJob('job', freestyle('true', CONCURRENT));
    const cases = [
      [{ labels: 'docker && !arm' }, 'java'],
      [{ labels: '!(linux || windows)' }, 'go'],
      [{ labels: 'arm <-> docker' }, 'go'],
      [{ language: 'JAVA' }, 'java'],
      [{ tools: { jdk: 'JDK8', Maven: '>=3.6 <4' } }, 'java'],
      [{ tools: { go: '1.20' } }, 'go'],
      [{ tools: { gcc: '*' } }, 'go'],
    ] as const;
    const builds = await Promise.all(cases.map(([requires]) => api.run('job', { requires })));
    expect(builds.map(({ attempts }) => attempts[0].controller)).toEqual(cases.map(([, name]) => name));

    await api.saveJob('pinned', freestyle('true', '<assignedNode>arm</assignedNode>'));
    expect(await api.run('pinned')).toMatchObject({ status: 'succeeded', attempts: [{ controller: 'go' }] });
  });

  it('says what is missing, blocks nobody, and starts when a controller gains it', async () => {
    const api = await startScheduler();
    await api.saveJob('job', freestyle('true'));
    const old = await api.submit('job', { requires: { tools: { gcc: '4' } } });
    expect(old.waiting).toEqual({ reason: 'no_controller', message: 'no controller is registered' });
    await api.addController('java', { capabilities: JAVA });
    const jenkins = await api.addController('go', { capabilities: GO });
    await api.reaches(old, { waiting: { reason: 'no_match', message: 'no controller has gcc 4' } });
    expect((await api.submit('job', { requires: { tools: { go: '1.2' } } })).waiting.message).toBe(
      'no controller has go 1.2',
    );
    expect((await api.submit('job', { requires: { labels: 'arm', language: 'java' } })).waiting.message).toBe(
      'no controller has the label arm and the language java together',
    );
    expect(await api.run('job')).toMatchObject({ status: 'succeeded', number: 4 });
    expect((await api.read('/queue/lanes?limit=1')).items).toMatchObject([
      { builds: 1, head: { id: old.id, waiting: { reason: 'no_match' } } },
    ]);

    await api
      .put('/controllers/go', { ...accessTo(jenkins), capabilities: { tools: { gcc: ['4.8.5', '12'] } } })
      .expect(200);
    expect(await api.ended(old)).toMatchObject({ status: 'succeeded' });
  });

  it('keeps first in, first out across the hot window and the spill, with higher priorities first', async () => {
    const api = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '5' });
    const jenkins = await api.addController('one', { executors: 1 });
    await api.post('/controllers/one/drain').expect(200);
    for (const job of ['a', 'b']) await api.saveJob(job, freestyle('true', CONCURRENT + parameters('N')));
    const builds = [];
    for (let n = 0; n < 20; n++)
      builds.push(await api.submit(n % 3 ? 'a' : 'b', { parameters: { N: n }, priority: n === 17 ? 9 : 5 }));
    await until(async () => (await api.read('/queue')).hot === 5);
    expect(await api.read('/queue')).toEqual({ hot: 5, spilled: 15, lanes: 3 });
    await api.reaches(builds[0], { waiting: { reason: 'drained', message: 'one is drained' } });
    for (const n of [0, 2, 11]) await api.post(`/builds/${builds[n].id}/cancel`).expect(200);

    await api.post('/controllers/one/resume').expect(200);
    await api.ended(builds[19]);
    expect(jenkins.executions.map((it) => Number(it.parameters.N))).toEqual([
      17, 1, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 15, 16, 18, 19,
    ]);
    expect(await api.read('/queue')).toEqual({ hot: 0, spilled: 0, lanes: 0 });
  });

  it('starts a wholly spilled lane while the window is full of builds that nothing fits', async () => {
    const api = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '2' });
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    for (let n = 0; n < 3; n++) await api.submit('job', { requires: { labels: 'nowhere' } });
    await until(async () => (await api.read('/queue')).hot === 2);
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it('runs a job without concurrentBuild once at a time in the whole fleet', async () => {
    const api = await startScheduler();
    const fleet = [await api.addController('a'), await api.addController('b')];
    await api.saveJob('serial', freestyle('sleep $T', parameters('T')));
    const first = await api.running(await api.submit('serial', { parameters: { T: 600 } }));
    const rest = await Promise.all(
      [1, 5, 9].map((priority) => api.submit('serial', { priority, parameters: { T: 0.1 } })),
    );
    await api.reaches(rest[0], { waiting: { reason: 'job_running' } });
    await api.post(`/builds/${first.id}/cancel`);
    await Promise.all(rest.map(api.ended));
    const runs = fleet.flatMap(({ executions }) => executions).sort((a, b) => a.startedAt - b.startedAt);
    expect(runs).toHaveLength(4);
    expect(runs.filter((run, index) => index > 0 && run.startedAt < runs[index - 1].finishedAt)).toEqual([]);
  });

  it('spreads builds over idle controllers, and counts Pipelines against the slots', async () => {
    const api = await startScheduler();
    const fleet = [await api.addController('a'), await api.addController('b')];
    await api.saveJob('light', pipeline('sleep 600'));
    const controllers = [];
    for (let n = 0; n < 4; n++) controllers.push((await api.running(await api.submit('light'))).attempts[0].controller);
    expect(controllers).toEqual(['a', 'b', 'a', 'b']);
    await api.reaches(await api.submit('light'), {
      waiting: { reason: 'no_free_slot', message: 'a has no free slot; b has no free slot' },
    });
    expect(fleet.map(({ triggers }) => triggers.length)).toEqual([2, 2]);
  });

  it('gives a job as many slots as it takes', async () => {
    const api = await startScheduler();
    await api.addController('small');
    await api.saveJob('wide', pipeline('sleep 600'), { slots: 3 });
    const wide = await api.submit('wide');
    expect(wide.waiting).toEqual({ reason: 'too_few_slots', message: 'small has 2 of the 3 slots that the job takes' });
    await api.addController('big', { executors: 4 });
    expect((await api.running(wide)).attempts[0].controller).toBe('big');
    await api.reaches(await api.submit('wide'), { waiting: { reason: 'no_free_slot' } });
  });

  it("counts someone else's build against the slots, and leaves it alone", async () => {
    const api = await startScheduler();
    const jenkins = await startJenkins({ executors: 1 });
    await byHand(jenkins, '/createItem?name=theirs', freestyle('sleep 600'));
    await byHand(jenkins, '/job/theirs/build?delay=0sec');
    await until(() => jenkins.executions.length === 1);
    await api.put('/controllers/one', accessTo(jenkins)).expect(200);
    await api.saveJob('ours', freestyle('true'));
    const build = await api.reaches(await api.submit('ours'), { waiting: { reason: 'no_free_slot' } });
    expect(jenkins.executions[0].finishedAt).toBeNull();
    await byHand(jenkins, '/job/theirs/1/stop');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('respects a quiet-down', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    await api.run('job');
    await byHand(jenkins, '/quietDown');
    const build = await api.reaches(await api.submit('job'), {
      status: 'queued',
      waiting: { reason: 'controller_paused', message: 'one is in quiet-down' },
    });
    await byHand(jenkins, '/cancelQuietDown');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    expect(jenkins.executions).toHaveLength(2);
  });

  it.each([
    ['can be read', [], 'missing_plugin', 'bare lacks the plugin git'],
    [
      "can't be read",
      ['Overall/SystemRead', 'Overall/Administer'],
      'kept_out',
      'lacks the plugin for hudson.plugins.git.GitSCM',
    ],
  ])('keeps a job off a controller without its plugin, where the plugins %s', async (_, deny, reason, message) => {
    const api = await startScheduler();
    const bare = await api.addController('bare', { deny, plugins: DEFAULT_PLUGINS.filter((name) => name !== 'git') });
    await api.saveJob('job', freestyle('true', git('https://example.com/app.git', 'main')));
    const build = await api.reaches(await api.submit('job'), {
      waiting: { reason, message: expect.stringContaining(message) },
    });
    await api.addController('full');
    expect((await api.ended(build)).attempts.at(-1)).toMatchObject({
      controller: 'full',
      status: 'succeeded',
      commit: expect.stringMatching(/^\w{40}$/),
    });
    expect(bare.triggers).toEqual([]);
  });

  it('ends a build that waits or runs for too long', async () => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob('job', freestyle('sleep 600'), { waitTimeout: '3s', runTimeout: 1 });
    const [waited, ran] = await Promise.all([api.run('job', { requires: { labels: 'nowhere' } }), api.run('job')]);
    expect(waited).toMatchObject({ status: 'expired', reason: expect.stringContaining('waitTimeout') });
    expect(ran).toMatchObject({ status: 'aborted', reason: expect.stringContaining('runTimeout') });
  });
});
