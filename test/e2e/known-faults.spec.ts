import { accessTo, startJenkins } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { CONCURRENT, freestyle, parameters, pipeline, typedParameters } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

/** Faults that users of other Jenkins clients have met. Those that need a death are in controller-loss and instances. */
describe('driving Jenkins from outside', () => {
  it.each([
    ['freestyle', freestyle('sleep 0.2', CONCURRENT + parameters('P'))],
    ['freestyle without parameters', freestyle('sleep 0.2', CONCURRENT)],
    ['Pipeline that rewrites its job', pipeline("properties([parameters([string(name: 'P')])])\nsleep 1")],
  ])('gives identical builds an execution each: %s', async (_, xml) => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { executors: 4, speed: 5 });
    await api.saveJob('job', xml);
    const builds = await Promise.all([1, 2, 3, 4].map(() => api.run('job')));
    expect(builds.map(({ status }) => status)).toEqual(Array(4).fill('succeeded'));
    expect(new Set(builds.map(({ attempts }) => attempts[0].execution.number)).size).toBe(4);
    expect(jenkins.executions).toHaveLength(4);
  });

  it.each(['team a/构建/release 2.0', "it's + (more) = 100,5/job/7", 'ünï/😀'])(
    'creates, runs, reads and cancels the job %s',
    async (name) => {
      const api = await startScheduler();
      const jenkins = await api.addController('控制器 1');
      expect(await api.saveJob(name, freestyle('echo "in $JOB_NAME"; sleep 600'))).toMatchObject({ name });
      const build = await api.running(await api.submit(name));
      await api.post(`/builds/${build.id}/cancel`).expect(200);
      expect(await api.ended(build)).toMatchObject({
        job: name,
        status: 'aborted',
        attempts: [{ controller: '控制器 1' }],
      });
      expect(await api.log(build)).toContain(`\nin ${name}\n`);
      expect(jenkins.executions).toMatchObject([{ job: name, result: 'ABORTED' }]);
    },
  );

  it('refuses a name that Jenkins forbids, and names the character', async () => {
    const api = await startScheduler();
    for (const character of '?*\\%!@#$^&|<>[]:;') {
      const { body } = await api
        .put(`/jobs/${encodeURIComponent(`a${character}b`)}`, { configXml: freestyle('true') })
        .expect(400);
      expect(body.detail).toContain(`name holds ${JSON.stringify(character)}`);
    }
    expect((await api.read('/jobs')).items).toEqual([]);
  });

  it.each(['', '/', '//'])('works under a context path that ends in "%s"', async (slash) => {
    const api = await startScheduler();
    const jenkins = await startJenkins({ contextPath: '/job/jenkins' });
    await api.put('/controllers/one', { ...accessTo(jenkins), url: jenkins.url + slash }).expect(200);
    await api.saveJob('team/app', freestyle('sleep 600'));
    const build = await api.running(await api.submit('team/app'));
    expect(build.attempts[0].execution.url).toBe(`${jenkins.url}/job/team/job/app/1/`);
    await api.post(`/builds/${build.id}/cancel`);
    expect(await api.ended(build)).toMatchObject({ status: 'aborted' });
  });

  it.each(['2.568.2', '2.414.3'])(
    'serves a log with Chinese, emoji and a bad byte in pieces (Jenkins %s)',
    async (version) => {
      const api = await startScheduler();
      await api.addController('one', { version });
      await api.saveJob('job', freestyle(String.raw`set +x; printf '构建😀\n半'; sleep 1.5; printf '行\377 end\n'`));
      const { id } = await api.run('job');
      const fetchLog = (query: string) =>
        fetch(`${api.url}/api/v1/builds/${id}/log?${query}`, { headers: { authorization: `Bearer ${api.token}` } });
      let [text, start, more] = ['', '0', true];
      while (more) {
        const answer = await fetchLog(`start=${start}&limit=5`);
        text += await answer.text();
        [start, more] = [answer.headers.get('x-text-size'), answer.headers.get('x-more-data') === 'true'];
      }
      expect(text).toContain('\n构建😀\n半行\uFFFD end\n');
      expect(Number(start)).toBe((await (await fetchLog('')).arrayBuffer()).byteLength);
    },
  );

  it.each([freestyle('sleep 600'), pipeline('sleep 600')])(
    'takes an abort on the controller as final (%#)',
    async (xml) => {
      const api = await startScheduler();
      const jenkins = await api.addController('one', { executors: 1 });
      await api.saveJob('job', xml);
      const first = await api.running(await api.submit('job'));
      const second = await api.submit('job');
      await byHand(jenkins, '/job/job/1/stop');
      expect(await api.ended(first)).toMatchObject({
        status: 'aborted',
        reason: 'one says: Aborted by admin',
        attempts: [{ status: 'aborted' }],
      });
      await api.running(second);
      expect(jenkins.executions).toHaveLength(2);
    },
  );

  it("takes a cancel in the controller's queue as final", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { executors: 1 });
    await byHand(jenkins, '/createItem?name=theirs', freestyle('sleep 600'));
    await api.saveJob('job', freestyle('true'));
    // Someone takes the executor while our trigger is on its way.
    jenkins.onRequest = ({ path }) => {
      const ours = path === '/job/job/buildWithParameters';
      jenkins.faults = { delayMs: ours ? 1500 : 0 };
      if (ours) void byHand(jenkins, '/job/theirs/build?delay=0sec');
    };
    const build = await api.reaches(await api.submit('job'), {
      waiting: { message: expect.stringContaining('waits in the queue of one') },
    });
    const { items } = JSON.parse(await readOn(jenkins, '/queue/api/json'));
    await byHand(jenkins, `/queue/cancelItem?id=${items[0].id}`);
    expect(await api.ended(build)).toMatchObject({
      status: 'aborted',
      startedAt: null,
      attempts: [{ status: 'aborted' }],
    });
  });

  it("never shows a build as running whose trigger got a proxy's error page", async () => {
    const [api, receiver] = await Promise.all([startScheduler({ JSCHED_TRIGGER_GRACE_MS: '2000' }), startReceiver()]);
    const broken = await api.addController('broken');
    broken.faults = { trigger: 'proxy-error' };
    await api.saveJob('job', freestyle('true'));
    const build = await api.submit('job', { callbackUrl: receiver.url });
    await api.reaches(build, { status: 'starting', waiting: { message: expect.stringContaining('HTTP 502') } });
    await api.addController('sound', { executors: 4 });
    expect((await api.ended(build)).attempts).toMatchObject([
      { controller: 'broken', status: 'lost', startedAt: null },
      { controller: 'sound', status: 'succeeded' },
    ]);
    await until(() => receiver.messages.length === 3);
    expect(receiver.typesOf(build.id)).toEqual(['build.requeued', 'build.started', 'build.succeeded']);
  });

  it.each([
    ['rerun', 'drop-answer'],
    ['never', 'drop-answer'],
    ['rerun', { lateMs: 2500 }],
    ['never', { lateMs: 2500 }],
  ] as const)('runs a %s build once whose trigger meets %j', async (onLoss, trigger) => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    jenkins.faults = { trigger };
    await api.saveJob('job', freestyle('exit 3'), { onLoss });
    expect(await api.run('job')).toMatchObject({ status: 'failed', attempts: [{ execution: { number: 1 } }] });
    expect(jenkins.triggers).toHaveLength(1);
  });

  it('says "disabled" for a job that is disabled here, or on one controller', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('off', freestyle('true', '<disabled>true</disabled>'));
    expect((await api.post('/builds', { job: 'off' }).expect(409)).body.detail).toContain('disabled');

    for (const job of ['job', 'other']) await api.saveJob(job, freestyle('true', CONCURRENT));
    await api.run('job');
    await byHand(jenkins, '/job/job/disable');
    const builds = await Promise.all([1, 2, 3, 4].map(() => api.submit('job')));
    for (const build of builds)
      await api.reaches(build, { status: 'queued', waiting: { message: expect.stringContaining('disabled') } });
    expect(await api.run('other')).toMatchObject({ status: 'succeeded' });
    expect(await api.read('/controllers/one')).toMatchObject({ state: 'up', keptOut: null });
    expect(jenkins.triggers).toHaveLength(2);
    await api.addController('two');
    for (const build of builds) expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('asks nothing about jobs that are not running, and is not held up by a slow controller', async () => {
    const api = await startScheduler();
    const big = await startJenkins();
    for (let n = 0; n < 50; n++) await byHand(big, `/createItem?name=old-${n}`, freestyle('true'));
    const asked = [];
    big.onRequest = ({ path, url }) => asked.push(path === '/api/json' ? url : path);
    await api.put('/controllers/big', { ...accessTo(big), capabilities: { labels: ['big'] } }).expect(200);
    const slow = await api.addController('slow', { capabilities: { labels: ['slow'] } });
    await api.saveJob('job', freestyle('true', CONCURRENT));
    slow.faults = { delayMs: 600_000 };
    const held = await api.submit('job', { requires: { labels: 'slow' } });
    for (let n = 0; n < 3; n++)
      expect(await api.run('job', { requires: { labels: 'big' } })).toMatchObject({ status: 'succeeded' });
    expect(await api.read(`/builds/${held.id}`)).toMatchObject({ finishedAt: null });
    expect(new Set(asked.filter((path) => !/^\/(job\/job|queue\/item)\//.test(path)))).toEqual(
      new Set([
        '/queue/api/json',
        '/computer/api/json',
        '/api/json?tree=quietingDown',
        '/crumbIssuer/api/json',
        '/pluginManager/api/json',
        '/scriptText',
        '/jsched-history/',
        '/createItem',
      ]),
    );
  });

  it.each([
    ['deleted', '/job/job/doDelete', undefined],
    ['edited', '/job/job/config.xml', (xml: string) => xml.replace('echo ours', 'echo theirs')],
  ])('pushes a job again that was %s on the controller', async (_, path, edit) => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('job', freestyle('echo ours', CONCURRENT));
    await api.run('job');
    await byHand(jenkins, path, edit?.(await readOn(jenkins, '/job/job/config.xml')));
    for (const build of await Promise.all(Array.from({ length: 10 }, () => api.run('job')))) {
      expect(build.attempts).toMatchObject([{ status: 'succeeded' }]);
      expect(await api.log(build)).toContain('\nours\n');
    }
  });

  it('never overwrites a job that it did not put there', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await byHand(jenkins, '/createItem?name=Job', freestyle('echo theirs'));
    await api.saveJob('job', freestyle('echo ours'));
    await api.reaches(await api.submit('job'), {
      status: 'queued',
      waiting: { message: expect.stringContaining('did not put there') },
    });
    expect(await readOn(jenkins, '/job/Job/config.xml')).toContain('echo theirs');
    expect(jenkins.triggers).toEqual([]);
  });

  it('runs jobs with and without parameters on their defaults', async () => {
    const api = await startScheduler();
    await api.addController('one');
    const declared = typedParameters({
      String: { S: '<defaultValue>s</defaultValue>' },
      Boolean: { B: '<defaultValue>true</defaultValue>' },
    });
    await api.saveJob('with', freestyle('echo "got $S $B"', declared));
    await api.saveJob('without', freestyle('echo "got none"'), { fleetBuildNumber: false });
    expect(await api.log(await api.run('with'))).toContain('\ngot s true\n');
    expect(await api.log(await api.run('without'))).toContain('\ngot none\n');
  });
});
