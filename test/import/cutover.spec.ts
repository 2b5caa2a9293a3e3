import { accessTo, bodyOf } from '../support/api';
import { AT_ONCE, FOR_LONG, freestyle, parameters, pipeline, shell } from '../support/job-xml';
import { until } from '../support/until';
import { FOLDER, PLAIN, setup, startsAfter, timer } from './setup';

const SLEEP = { action: 'buildWithParameters?delay=0sec&T=600', building: true };
const CHAIN = { team: FOLDER, 'team/up': startsAfter('sleep $T', 'down', parameters('T')), 'team/down': PLAIN };

const GRID = `<matrix-project>${parameters('T')}<canRoam>true</canRoam><axes/><builders>${shell('sleep $T')}</builders>
  <publishers/><buildWrappers/></matrix-project>`;

describe('jsched cutover', () => {
  it('waits for builds at the source, and goes on after it was killed', async () => {
    const off = freestyle('true', '<disabled>true</disabled>');
    const { api, source, cli, job, report } = await setup(
      {
        ...CHAIN,
        'team/grid': GRID,
        'team/off': off,
        'team/quick': PLAIN,
        other: PLAIN,
      },
      { executors: 3 },
    );
    await api.addController('one');
    for (const name of ['team/up', 'team/grid']) await source.build(name, SLEEP);
    const disabledThere = async () =>
      (await source.json('team', 'jobs[name,disabled]')).jobs.filter((it) => it.disabled).map((it) => it.name);
    expect([
      await report('cutover team --dry-run'),
      await disabledThere(),
      (await api.read('/jobs')).items,
    ]).toMatchObject([{ code: 0, 'team/up': { result: 'planned' } }, ['off'], []]);

    const { child, printed } = cli.start('cutover team --drop-queued');
    await until(() => printed.stderr.includes('Waiting: team/grid runs, team/up runs.'));
    child.kill('SIGKILL');
    // The running build must still find the job that it starts, and a disabled matrix would lose configurations.
    expect(await disabledThere()).toEqual(['off', 'quick', 'up']);
    expect([(await job('team/up')).triggers, (await job('team/quick')).triggers]).toEqual([false, true]);
    await source.build('team/down');
    for (const name of ['team/up', 'team/grid']) await source.post(name, '1/stop');

    expect(await report('cutover team')).toMatchObject({
      code: 0,
      'team/up': { result: 'moved' },
      'team/quick': { result: 'left' },
    });
    expect(await disabledThere()).toEqual(['down', 'grid', 'off', 'quick', 'up']);
    expect((await api.read('/jobs')).items).toMatchObject([
      { name: 'team/down', triggers: true, disabled: false, nextBuildNumber: 2 },
      { name: 'team/grid', triggers: true, disabled: false, nextBuildNumber: 2 },
      { name: 'team/off', disabled: true },
      { name: 'team/quick', disabled: false },
      { name: 'team/up', triggers: true, disabled: false, nextBuildNumber: 2 },
    ]);
    await report('cutover --undo --all');
    expect(await disabledThere()).toEqual(['off']);
  });

  it('is undone once the builds here have ended, and can be done again', async () => {
    const { api, source, cli, job, report } = await setup(CHAIN);
    await api.addController('one');
    await cli.text('cutover --all');
    await api.saveJob('team/down', freestyle('echo edited'));
    const build = await api.running(await api.submit('team/up', FOR_LONG));

    await cli.expectFailure('cutover team/down --undo', 5, 'team/up starts team/down, but team/up would stay behind');
    expect(await cli.run('cutover team --undo --timeout 0')).toMatchObject({
      code: 7,
      stderr: expect.stringContaining('team/up runs'),
    });
    await api.post('/builds', { job: 'team/up' }).expect(409);
    await api.cancel(build);
    expect(await report('cutover team --undo')).toMatchObject({
      code: 0,
      'team/down': { result: 'returned', note: expect.stringContaining('It was edited here') },
    });
    expect(await job('team/up')).toMatchObject({ triggers: false, disabled: true });
    expect(await source.build('team/up', { action: 'buildWithParameters?delay=0sec&T=0' })).toBe(2);

    await cli.text('cutover team');
    expect(await api.run('team/up', AT_ONCE)).toMatchObject({ status: 'succeeded', number: 3 });
    await until(async () => (await api.read('/builds?job=team/down&status=succeeded')).items[0]);
  });

  it('switches nothing if a chain would be cut or a job could not run, unless forced', async () => {
    const { api, source, cli, report } = await setup({
      ...CHAIN,
      caller: pipeline("build 'team/down'"),
      arm: freestyle('true', '<assignedNode>arm</assignedNode>'),
      unsafe: pipeline('echo 1').replace('>true<', '>false<'),
    });
    await api.addController('one');
    const { code, stderr } = await cli.run('cutover team/down arm');
    expect([code, stderr.split('\n').slice(0, 3)]).toEqual([
      5,
      [
        expect.stringContaining('arm: No controller has the label arm.'),
        'caller starts team/down, but caller would stay behind.',
        'team/up starts team/down, but team/up would stay behind.',
      ],
    ]);
    expect((await api.read('/imports')).items.map(({ stage }) => stage)).toEqual(['imported', 'imported']);

    await source.post('arm', 'build?delay=0sec');
    expect((await cli.run('cutover arm --force --timeout 0')).stderr).toContain('arm has a build in the queue');
    expect(await report('cutover arm unsafe --force --drop-queued')).toMatchObject({
      code: 11,
      arm: { result: 'moved' },
      unsafe: { result: 'left' },
    });
    expect((await source.json('unsafe', 'disabled')).disabled).toBe(false);
  });

  it('says what is left to do by hand when the source refuses a script, and refuses a step out of turn', async () => {
    const { api, jenkins, cli, source, report } = await setup({ app: PLAIN });
    await api.addController('one');
    await cli.text('cutover app');
    await api.run('app');
    expect((await api.post('/imports/app/stage', { stage: 'imported' })).body).toMatchObject({ code: 'wrong_stage' });
    jenkins.configure({ deny: ['Overall/Administer'] });
    expect(await report('cutover app --undo')).toMatchObject({
      code: 11,
      app: { result: 'returned', note: expect.stringContaining('should be 2') },
    });
    expect((await source.json('app', 'disabled')).disabled).toBe(false);
  });
});

describe('a controller that joins', () => {
  async function joined() {
    const staged = await setup({ app: freestyle('echo data > file', timer('H 3 1 1 *')), own: PLAIN });
    await staged.source.build('app');
    bodyOf(await staged.api.put('/controllers/old', accessTo(staged.jenkins)));
    return staged;
  }

  it('keeps the history of an adopted job, whatever becomes of the job here', async () => {
    const { api, source, cli } = await joined();
    await cli.expectFailure('cutover app', 5, 'Cut over with --adopt old');
    await cli.text('cutover app --adopt old');
    expect(await api.run('app')).toMatchObject({ status: 'succeeded', number: 2 });
    await api.delete('/jobs/app').expect(204);
    expect((await cli.json('controllers clean old')).steps).toMatchObject([{ note: 'nothing to remove' }]);
    await api.saveJob('app', PLAIN);
    const build = await api.submit('app');
    await until(async () =>
      JSON.stringify(await api.read(`/builds/${build.id}`)).includes('adopted for an earlier job'),
    );
    expect((await source.json('app', 'builds[number]')).builds).toHaveLength(2);
  });

  it('is not adopted from unless the job was cut over from it', async () => {
    const { api, source, cli, report } = await joined();
    const elsewhere = await api.addController('elsewhere');
    await cli.text('import');
    expect((await api.post('/controllers/old/adopt', { job: 'own' })).body.detail).toContain('has not been cut over');
    const before = await source.config('own');
    expect(await report('cutover app --adopt elsewhere')).toMatchObject({
      code: 11,
      app: { result: 'moved', note: expect.stringContaining('has no such job') },
    });
    expect(await report('cutover app --adopt old')).toMatchObject({ code: 0, app: { result: 'moved' } });
    expect([(await api.read('/imports/app')).adoptedBy, await source.config('own'), elsewhere.triggers]).toEqual([
      'old',
      before,
      [],
    ]);
  });

  it('does not enable the copy of a job that is fired elsewhere', async () => {
    const { api, cli, report } = await setup({ tried: PLAIN });
    await api.addController('one');
    await cli.text('import');
    await api.saveJob('ours', PLAIN);
    for (const name of ['tried', 'ours']) await api.run(name);
    expect(await report('controllers release one --enable')).toMatchObject({
      ours: { outcome: 'enabled', warning: null },
      tried: { outcome: 'disabled', warning: expect.stringContaining('Its triggers are off here') },
    });
  });

  it('is released with plain jobs that are disabled, once its builds have ended', async () => {
    const { api, source, cli } = await joined();
    const saved = freestyle('sleep $T', parameters('T') + timer('H 4 * * *'));
    for (const name of ['new/app', 'gone']) await api.saveJob(name, saved);
    await api.run('gone', AT_ONCE);
    await api.delete('/jobs/gone').expect(204);
    const build = await api.running(await api.submit('new/app', FOR_LONG));
    await api.post('/controllers/old/release', { job: 'new/app' }).expect(409);
    const { printed, ended } = cli.start('controllers release old');
    await until(() => printed.stderr.includes('Waiting for 1 build'));
    await api.cancel(build);
    expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining('old has left the fleet') });
    for (const name of ['new/app', 'gone']) {
      expect(await source.config(name)).not.toMatch(/jsched|scheduler|authToken|BUILD_NUMBER|assignedNode/i);
      expect(await source.config(name)).toMatch(/<disabled>true<[^]*H 4 \* \* \*/);
    }
    expect([(await api.read('/controllers')).items, (await source.json('own', 'disabled')).disabled]).toEqual([
      [],
      false,
    ]);
  });
});
