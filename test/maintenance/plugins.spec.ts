import { pluginFile, type PluginRelease } from '../../src/devtools/simulator';
import { type Api, bodyOf } from '../support/api';
import { FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  addControllers,
  alertIs,
  auditOf,
  beginOperation,
  has,
  operationEnded,
  operationIs,
  phasesOf,
  pollEvery,
  postsTo,
  runOperation,
  withholdAnswers,
  withOutdatedPlugin,
} from './helpers';

const LINT = { plugins: [{ name: 'lint' }], all: true };

const upload = (api: Api, bytes: Buffer) => api.post('/plugins/files').type('application/octet-stream').send(bytes);
const uploaded = async (api: Api, name: string, release: PluginRelease) =>
  bodyOf(await upload(api, pluginFile(name, release)), 201).sha256;
const fleetOf = async (api: Api) => (await api.read('/controllers')).items;
const versionsOf = async (api: Api, name = 'lint') => (await fleetOf(api)).map(({ plugins }) => plugins[name]);
const drainedOf = async (api: Api) => (await fleetOf(api)).map(({ drained }) => drained);

beforeEach(() => pollEvery(100));

it('lists the plugins of the fleet, and where they differ', async () => {
  const api = await startScheduler();
  await addControllers(
    api,
    'ab',
    withOutdatedPlugin({ pluginVersions: { lint: '2.9' }, capabilities: { labels: ['old'] } }),
  );
  await api.addController('c', withOutdatedPlugin({ pluginVersions: { lint: '2.10' } }));
  await api.addController('d');
  await api.addController('e', { deny: ['Overall/SystemRead'] });
  const versions = [
    { version: '2.10', controllers: ['c'] },
    { version: '2.9', controllers: ['a', 'b'] },
  ];
  expect(await api.read('/plugins?drift=true')).toEqual({
    items: [{ name: 'lint', drift: true, versions, missing: ['d'] }],
    unknown: ['e'],
    nextCursor: null,
  });
  expect((await api.read('/plugins')).items).toContainEqual(expect.objectContaining({ name: 'git', drift: false }));
  expect((await api.read('/plugins?drift=true&labels=old')).items).toEqual([]);
});

describe('a rollout', () => {
  it('upgrades two at a time under a stream of builds, none of which fails or runs twice', async () => {
    const api = await startScheduler();
    const fleet = await addControllers(api, 'abcd', withOutdatedPlugin({ restartMs: 200 }));
    await api.saveJob('app', sleeper(), { onLoss: 'never' });
    const rollout = await beginOperation(api, 'install', { ...LINT, batch: 2 });
    const builds = [];
    const out = new Set<number>();
    await until(async () => {
      if ((await api.read('/queue')).hot < 4) builds.push(await api.submit('app', { parameters: { T: 0.3 } }));
      out.add((await drainedOf(api)).filter(Boolean).length);
      return (await api.read(`/operations/${rollout.id}`)).finishedAt;
    });

    expect(await operationEnded(api, rollout)).toMatchObject({
      status: 'succeeded',
      plugins: [{ version: '2.0', file: null }],
    });
    expect([Math.max(...out), await versionsOf(api)]).toEqual([2, Array(4).fill('2.0')]);
    for (const build of builds) expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{}] });
    expect(fleet.flatMap(({ executions }) => executions)).toHaveLength(builds.length);
    expect([await drainedOf(api), (await api.read('/alerts')).items]).toEqual([Array(4).fill(false), []]);
    expect(await auditOf(api, 'operation.install')).toMatchObject([{ target: String(rollout.id), details: LINT }]);
  });

  it('loads a new plugin and what it needs without a restart, and a waiting build then runs', async () => {
    const api = await startScheduler();
    const updateCenter = { 'ws-cleanup': { version: '1.0', dependencies: { base: '3' } }, base: { version: '3.1' } };
    const jenkins = await api.addController('a');
    jenkins.configure({ updateCenter });
    await api.addController('b', { plugins: ['ws-cleanup'], capabilities: { labels: ['b'] } });
    const publishers = '<publishers><hudson.plugins.ws__cleanup.WsCleanup plugin="ws-cleanup@1.0"/></publishers>';
    await api.saveJob('app', freestyle('true', publishers), { requires: { labels: '!b' } });
    const build = await api.waitsFor(await api.submit('app'), 'missing_plugin');
    const posts = postsTo(jenkins);
    const body = { plugins: [{ name: 'ws-cleanup' }], all: true };

    const plan = await beginOperation(api, 'install', { ...body, dryRun: true });
    expect([plan.status, phasesOf(plan), (await api.read('/operations')).items]).toEqual([
      'planned',
      ['waiting', 'skipped'],
      [],
    ]);
    expect(phasesOf(await runOperation(api, 'install', body))).toEqual(['done', 'skipped']);
    expect(await api.ended(build)).toMatchObject({ attempts: [{ controller: 'a' }] });
    expect([await versionsOf(api, 'base'), posts.includes('/safeRestart')]).toEqual([['3.1', undefined], false]);
  });

  it('installs files, an older version too, in whatever order they need each other', async () => {
    const api = await startScheduler();
    await addControllers(api, 'ab', withOutdatedPlugin({ updateCenter: {} }));
    const files = [
      await uploaded(api, 'top', { version: '1', dependencies: { base: '1' } }),
      await uploaded(api, 'base', { version: '1' }),
      await uploaded(api, 'lint', { version: '0.9' }),
    ];
    const rollout = await beginOperation(api, 'install', { files, all: true });
    expect((await api.delete(`/plugins/files/${files[0]}`).expect(409)).body.code).toBe('in_use');
    expect(await operationEnded(api, rollout)).toMatchObject({ status: 'succeeded' });
    expect([await versionsOf(api), await versionsOf(api, 'top')]).toEqual([
      ['0.9', '0.9'],
      ['1', '1'],
    ]);
    await api.delete(`/plugins/files/${files[0]}`).expect(204);
    expect((await api.read('/plugins/files')).items).toMatchObject([{ name: 'base' }, { name: 'lint' }]);
  });

  it('is refused at once if it is bound to fail', async () => {
    const api = await startScheduler();
    await addControllers(api, 'ab', withOutdatedPlugin());
    await api.addController('limited', withOutdatedPlugin({ deny: ['Overall/Administer'] }));
    const file = await uploaded(api, 'lint', { version: '3', requiredCore: '2.1000' });
    const refusals: [object, number, string][] = [
      [{ plugins: [{ name: 'typo' }] }, 422, 'not at all'],
      [{ plugins: [{ name: 'lint', version: '1.5' }] }, 422, 'only as version 2.0'],
      [{ files: [file] }, 409, 'needs 2.1000'],
      [{ files: ['0'.repeat(64)] }, 404, 'has not been uploaded'],
      [{ plugins: [{ name: 'lint' }], files: [file] }, 400, 'twice'],
      [{}, 400, 'name what to install'],
      [LINT, 400, 'in one way'],
      [{ plugins: [{ name: 'lint' }], controllers: ['nobody'] }, 404, 'no such controller'],
      [{ plugins: [{ name: 'lint' }], controllers: ['limited'] }, 409, 'Overall/Administer'],
    ];
    for (const [body, status, words] of refusals) {
      const answer = await api.post('/operations/install', { controllers: ['a'], ...body });
      expect([answer.status, answer.body.detail]).toEqual([status, has(words)]);
    }
    expect((await upload(api, Buffer.from('<html>')).expect(400)).body.detail).toContain('download it again');
    await (await api.as('team', 'admin')).post('/operations/install', LINT).expect(403);
    expect((await api.read('/operations')).items).toEqual([]);
  });

  it.each<[string, Partial<PluginRelease>, object, string]>([
    ['a plugin that does not load', { fails: 'load' }, {}, 'lint 2.0 did not load'],
    ['a plugin that stops another', { breaks: ['junit'] }, {}, 'junit no longer loads'],
    ["a Jenkins that can't restart", {}, { canRestart: false }, 'from outside'],
  ])('stops at %s, and leaves that controller drained', async (name, release, options, words) => {
    const api = await startScheduler();
    const updateCenter = { lint: { version: '2.0', ...release } };
    const [, b] = await addControllers(api, 'ab', withOutdatedPlugin({ updateCenter, ...options }));
    const posts = postsTo(b);
    const rollout = await runOperation(api, 'install', LINT);
    expect(rollout).toMatchObject({ status: 'failed', reason: has(words) });
    expect([phasesOf(rollout), posts]).toEqual([['failed', 'cancelled'], []]);
    expect(await fleetOf(api)).toMatchObject([
      { drained: true, drain: { reason: `operation ${rollout.id} failed there` }, operation: null },
      { drained: false },
    ]);
    if (name === 'a plugin that does not load') await alertIs(api, 'operation.failed', { detail: has(words) });
    expect(bodyOf(await api.post('/controllers/a/resume'))).toMatchObject({ drained: false });
  });

  it.each([
    ['an update center that has moved on', { updateCenter: { lint: { version: '2.1' } } }, 'offers version 2.1'],
    ['a broken download', { updateCenter: { lint: { version: '2.0', fails: 'download' } } }, 'Failed to download'],
    ['a user who may not install', { deny: ['Overall/Administer'] }, 'Overall/Administer'],
  ])('stops at %s, and resumes the controller, which is unchanged', async (_, setup, words) => {
    const api = await startScheduler();
    const [, b] = await addControllers(api, 'ab', withOutdatedPlugin());
    b.configure(setup);
    const body = 'deny' in setup ? { files: [await uploaded(api, 'lint', { version: '2.0' })], all: true } : LINT;
    expect(await runOperation(api, 'install', body)).toMatchObject({ status: 'failed', reason: has(words) });
    expect([await versionsOf(api), await drainedOf(api)]).toEqual([
      ['2.0', '1.0'],
      [false, false],
    ]);
  });

  it('asks again if the controller crashes during the download', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('a', withOutdatedPlugin());
    jenkins.onRequest = ({ path }) => {
      if (!path.endsWith('/installNecessaryPlugins')) return;
      jenkins.onRequest = () => {
        jenkins.onRequest = undefined;
        void jenkins.crash().then(() => jenkins.boot());
      };
    };
    jenkins.configure({ updateCenter: { lint: { version: '2.0', downloadMs: 300 } } });
    expect(await runOperation(api, 'install', { ...LINT, allowGaps: true })).toMatchObject({ status: 'succeeded' });
    expect(await versionsOf(api)).toEqual(['2.0']);
  });

  it('never empties a group unasked, and a cancel resumes what it has not changed', async () => {
    const api = await startScheduler();
    const gpu = withOutdatedPlugin({ capabilities: { labels: ['gpu'] } });
    await api.addController('a', gpu);
    await api.addController('plain', withOutdatedPlugin());
    const refused = await api.post('/operations/install', LINT).expect(409);
    expect(refused.body).toMatchObject({ code: 'would_leave_gap', detail: has('the label gpu') });
    await api.saveJob('train', sleeper(), { requires: { labels: 'gpu' } });
    const build = await api.running(await api.submit('train', FOR_LONG));
    await api.addController('b', gpu);

    const rollout = await beginOperation(api, 'install', { plugins: [{ name: 'lint' }], labels: 'gpu', batch: 2 });
    const held = { phase: 'waiting', note: 'it is the only one in service with the label gpu' };
    await operationIs(api, rollout, { steps: [{ phase: 'draining' }, held] });
    const restart = await beginOperation(api, 'restart', { controllers: ['a', 'b'], batch: 2 });
    await operationIs(api, restart, { steps: [{ note: `operation ${rollout.id} is at work on it` }, held] });
    for (const operation of [restart, rollout]) {
      bodyOf(await api.post(`/operations/${operation.id}/cancel`));
      expect(await operationEnded(api, operation)).toMatchObject({ status: 'cancelled', reason: has('cancelled by') });
    }
    await api.post(`/operations/${rollout.id}/cancel`).expect(409);
    expect([await versionsOf(api), await drainedOf(api)]).toEqual([Array(3).fill('1.0'), Array(3).fill(false)]);
    await api.reaches(build, { status: 'running', attempts: [{}] });
  });

  it('finishes the controller that it is changing when it is cancelled', async () => {
    const api = await startScheduler();
    const [a] = await addControllers(api, 'ab', withOutdatedPlugin());
    let cancelled = false;
    a.onRequest = ({ path }) => (a.faults = path === '/safeRestart' && !cancelled ? { status: 502 } : {});
    const rollout = await beginOperation(api, 'install', LINT);
    await operationIs(api, rollout, { steps: [{ phase: 'restarting', note: has('502') }, {}] });
    cancelled = Boolean(bodyOf(await api.post(`/operations/${rollout.id}/cancel`)));
    expect(phasesOf(await operationEnded(api, rollout))).toEqual(['done', 'cancelled']);
    expect([await versionsOf(api), await drainedOf(api)]).toEqual([
      ['2.0', '1.0'],
      [false, false],
    ]);
  });

  it('goes on after a change of leader in each phase', async () => {
    let api = await startScheduler();
    const a = await api.addController('a', withOutdatedPlugin());
    await api.saveJob('app', sleeper());
    const build = await api.running(await api.submit('app', FOR_LONG));
    await api.addController('b', withOutdatedPlugin());
    const rollout = await beginOperation(api, 'install', {
      files: [await uploaded(api, 'lint', { version: '2.0' })],
      all: true,
    });
    await operationIs(api, rollout, { steps: [{ phase: 'draining' }, { phase: 'waiting' }] });
    await api.stop();
    api = await startScheduler(api.environment);
    const stages = [
      ['installing', '/pluginManager/uploadPlugin'],
      ['restarting', '/safeRestart'],
      ['verifying', 'survey'],
    ];
    let held = withholdAnswers(a, (url) => url === stages[0][1]);
    await api.cancel(build);
    for (const [index, [phase]] of stages.entries()) {
      await held.reached();
      await operationIs(api, rollout, { steps: [{ phase }, { phase: 'waiting' }] });
      await api.stop();
      held = withholdAnswers(a, (url, script) => (script ?? url) === stages[index + 1]?.[1]);
      api = await startScheduler(api.environment);
    }
    expect(await operationEnded(api, rollout)).toMatchObject({ status: 'succeeded' });
    expect([await versionsOf(api), await drainedOf(api)]).toEqual([
      ['2.0', '2.0'],
      [false, false],
    ]);
  });

  it('restarts once, though the leader changes while the controller is down', async () => {
    const old = await startScheduler();
    const jenkins = await old.addController('a', withOutdatedPlugin({ restartMs: 600_000 }));
    const posts = postsTo(jenkins);
    const rollout = await beginOperation(old, 'install', { ...LINT, allowGaps: true });
    await old.controllerIs('a', { state: 'suspect' });
    await old.stop();
    await jenkins.restart();
    const api = await startScheduler(old.environment);
    expect(await operationEnded(api, rollout)).toMatchObject({ status: 'succeeded' });
    expect(posts.filter((path) => /safeRestart|installNecessary/.test(path))).toHaveLength(2);
  });
});
