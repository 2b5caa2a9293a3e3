import { JobSync } from '../../src/execution/attempts/job-sync';
import { Clock } from '../../src/platform/database/clock';
import { MIGRATIONS } from '../../src/platform/database/migrations';
import { findingsOf, has } from '../doctor/helpers';
import { scriptIn } from '../maintenance/helpers';
import {
  blockedBuildOutlivesRestart,
  LABEL_WAIT,
  labelParameterChoosesTheController,
  onNode,
  register,
  statedLabelsReachTheNode,
  stepWithoutNodeEndsItsBuild,
  useUpNumber,
} from '../stories/labels';
import { accessTo, bodyOf, startJenkins } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { AT_ONCE, freestyle, labelParameter, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

describe('labels', () => {
  it('are added to the built-in node, count as requirements, and end a build that waits for one in vain', async () => {
    const [api, jenkins] = await Promise.all([
      startScheduler(LABEL_WAIT),
      startJenkins({ labels: ['own'], executors: 1 }),
    ]);
    await statedLabelsReachTheNode(api, jenkins);
    await labelParameterChoosesTheController(api);
    await stepWithoutNodeEndsItsBuild(api);
    await jenkins.restart();
    expect(await api.run('gpu')).toMatchObject({ status: 'succeeded' });
  });

  it("that can't be added keep away only the builds whose steps ask for them", async () => {
    const api = await startScheduler({ JSCHED_SURVEY_MS: '100' });
    const jenkins = await startJenkins({ labels: ['own'], deny: ['Overall/Administer'] });
    await register(api, jenkins, 'docker');
    await api.saveJob('named', onNode('docker'));
    const build = await api.waitsFor(await api.submit('named'), 'node_not_set_up');
    expect([build.attempts, build.waiting.message]).toEqual([[], has('lacks Overall/Administer')]);
    await api.controllerIs('one', { warnings: expect.arrayContaining([has('It lacks "docker"')]) });
    expect(await findingsOf('hook', api.environment)).toContainEqual(
      expect.objectContaining({
        message: has("one: its built-in node can't be set up"),
        cure: has('It lacks "docker"'),
      }),
    );
    await api.saveJob('required', pipeline("node { }\nnode('own') { }"), { requires: { labels: 'docker' } });
    expect(await api.run('required')).toMatchObject({ status: 'succeeded' });

    jenkins.configure({ deny: [] });
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('leave the node when loading the hook is forbidden, and when the controller is removed', async () => {
    const api = await startScheduler();
    const jenkins = await startJenkins();
    const hasLabel = (expected: boolean) =>
      until(async () => (await readOn(jenkins, '/api/json?tree=assignedLabels[name]')).includes('docker') === expected);
    const forbidden = expect.arrayContaining([has('forbidden')]);
    for (const loadHook of [true, false, true]) {
      bodyOf(
        await api.put('/controllers/one', { ...accessTo(jenkins), capabilities: { labels: ['docker'] }, loadHook }),
      );
      await hasLabel(loadHook);
      await api.controllerIs('one', { warnings: loadHook ? [] : forbidden });
    }
    await api.delete('/controllers/one').expect(204);
    await hasLabel(false);
  });

  it('reach the node when a script registers them with an enrolment token', async () => {
    const [api, jenkins] = await Promise.all([startScheduler(LABEL_WAIT), startJenkins()]);
    await register(await api.as('default', 'enrolment'), jenkins, 'docker');
    await api.saveJob('named', onNode('docker'));
    expect(await api.run('named')).toMatchObject({ status: 'succeeded' });
  });

  it("of a build's parameter say which controllers it must try before it gives up", async () => {
    const api = await startScheduler({ JSCHED_KEEP_OUT_MS: '100' });
    await api.addController('x86', { capabilities: { labels: ['x86'] } });
    const arm = await api.addController('arm', { capabilities: { labels: ['arm'] } });
    await byHand(arm, '/createItem?name=app', freestyle('true'));
    await api.saveJob('app', pipeline('echo "hi"', labelParameter('Label', '<defaultValue>x86</defaultValue>')));
    const { status, attempts } = await api.run('app', { parameters: { ON: 'arm' } });
    expect([status, attempts.length]).toEqual(['error', 6]);
  });

  it('are on the node of the process that gets the trigger, also if no poll has seen it start', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { capabilities: { labels: ['docker'] } });
    await api.saveJob('named', onNode('docker'));
    await api.run('named');
    const jobSync = api.app.get(JobSync);
    const prepare = jobSync.prepare.bind(jobSync);
    jest
      .spyOn(jobSync, 'prepare')
      .mockImplementationOnce((...given) => jenkins.restart().then(() => prepare(...given)));
    const seen = [];
    jenkins.onRequest = (request) => seen.push(scriptIn(request) ?? request.path.split('/').at(-1));
    expect(await api.run('named')).toMatchObject({ status: 'succeeded' });
    const order = ['set-up-node', 'buildWithParameters'];
    expect(seen.filter((it) => order.includes(it))).toEqual(order);
  });

  it('are read from the versions that an earlier release saved', async () => {
    const old = await startScheduler();
    await old.saveJob('gpu', onNode('gpu'));
    await old.stop();
    const database = await connectTo(old.environment.DATABASE_URL);
    await database.query('UPDATE job_versions SET facts = REPLACE(facts, \'"nodes":\', \'"unknown":\')');
    await database.query(MIGRATIONS.find(({ name }) => name.endsWith('-nodes.sql')).statements.at(-1));

    const api = await startScheduler(old.environment);
    await api.addController('one');
    expect((await api.waitsFor(await api.submit('gpu'), 'no_match')).waiting.message).toContain('the label gpu');
  });
});

it('a build that Jenkins blocks waits with its reason, however long, and is held against nobody', async () => {
  const api = await startScheduler();
  const jenkins = await api.addController('one');
  await api.saveJob('serial', freestyle('sleep $T', parameters('T')), { runTimeout: 30 });
  await api.run('serial', AT_ONCE);
  await byHand(jenkins, '/job/serial/buildWithParameters?T=600&delay=0');
  await useUpNumber(api, 'serial');
  await api.controllerIs('one', { otherLoad: 1 });

  const clock = api.app.get(Clock);
  let unblockedAt = Infinity;
  const aged = jest
    .spyOn(clock, 'msSince')
    .mockImplementation((at) => Number(clock.now()) - Number(at) + (Number(at) < unblockedAt ? 70_000 : 0));
  const build = await api.submit('serial', { parameters: { T: '1' } });
  await api.reaches(build, { status: 'starting', waiting: { reason: 'blocked', message: has('already in progress') } });
  unblockedAt = Number(clock.now());
  await byHand(jenkins, '/job/serial/2/stop');
  const ended = await api.ended(build);
  expect(ended).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
  expect(Date.parse(ended.startedAt)).toBeGreaterThanOrEqual(unblockedAt);
  aged.mockRestore();

  await byHand(jenkins, '/job/serial/buildWithParameters?T=600&delay=0');
  await useUpNumber(api, 'serial');
  await api.saveJob('serial', freestyle('sleep $T', parameters('T')), { waitTimeout: 1 });
  expect(await api.run('serial', AT_ONCE)).toMatchObject({
    status: 'expired',
    attempts: [{ status: 'withdrawn', reason: 'one blocked it' }],
  });
  expect(await api.read('/controllers/one')).toMatchObject({ keptOut: null });
});

it('a blocked build that may not run twice goes back to its lane when Jenkins restarts', async () => {
  const api = await startScheduler();
  const jenkins = await api.addController('one');
  await blockedBuildOutlivesRestart(api, jenkins, () => jenkins.restart());
  expect(jenkins.triggers).toHaveLength(4);
});
