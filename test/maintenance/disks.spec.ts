import type { SimulatedJenkins, SimulatorOptions } from '../../src/devtools/simulator';
import { type Api, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { freestyle, git, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  alertIs,
  auditOf,
  beginOperation,
  has,
  leapingClock,
  operationEnded,
  pollEvery,
  runOperation,
  withholdAnswers,
} from './helpers';

const KB = 1024;
const FILL = `yes | head -c ${100 * KB} > out`;
const NEVER = { cleanBelow: 0, stopBelow: 0, keepWorkspaces: 'never', keepExecutions: 'never' };
const OFTEN = { JSCHED_SURVEY_MS: '50' };

const workspacesOn = ({ workspaceFiles }: SimulatedJenkins) =>
  workspaceFiles.filter((path) => path.endsWith('/out')).map((path) => path.slice(0, -4));
const jobsOn = async (jenkins: SimulatedJenkins) =>
  JSON.parse(await readOn(jenkins, '/api/json?tree=jobs[name]')).jobs.map(({ name }) => name);
const numbersOf = async (jenkins: SimulatedJenkins, job: string) =>
  JSON.parse(await readOn(jenkins, `/job/${job}/api/json?tree=builds[number]`)).builds.map(({ number }) => number);
const set = async (api: Api, settings: object) => bodyOf(await api.put('/fleet', { ...NEVER, ...settings }));

async function clean(api: Api, dryRun = false) {
  const operation = await runOperation(api, 'clean', { all: true, dryRun });
  expect(operation.status).toBe('succeeded');
  return operation.steps[0];
}

/** One controller on which each job has run once, an hour after the one before. */
async function withWorkspaces(jobs: Record<string, string>, settings = {}, options: SimulatorOptions = {}) {
  pollEvery(50);
  const [api, clock] = [await startScheduler(settings), leapingClock()];
  await set(api, {});
  const jenkins = await api.addController('a', { clock, executors: 3, ...options });
  for (const [name, xml] of Object.entries(jobs)) {
    await api.saveJob(name, xml);
    expect(await api.run(name)).toMatchObject({ status: 'succeeded' });
    clock.leap(1);
  }
  return { api, jenkins, clock };
}

describe('a clean-up', () => {
  const THREE = { 'team/old': pipeline(`node { sh '${FILL}' }`), middle: freestyle(FILL), young: freestyle(FILL) };

  it('removes the least recently used until there is space, and a dry run only lists them', async () => {
    const { api, jenkins } = await withWorkspaces(THREE);
    expect(await clean(api)).toMatchObject({ note: 'nothing to remove', cleaned: [] });
    await set(api, { cleanBelow: '1MB' });
    jenkins.setFreeSpace(1024 * KB - 150 * KB);
    const lru = { what: 'workspace', why: has('least recently used'), bytes: 100 * KB, spared: null };
    const cleaned = ['team/old', 'middle'].map((job) => ({ job, ...lru }));

    expect(await clean(api, true)).toMatchObject({ note: '200 KB would be freed by 2 removals', cleaned });
    expect(workspacesOn(jenkins)).toEqual(['middle', 'team/old', 'young']);
    expect((await api.read('/jobs/middle/workspaces')).items).toHaveLength(1);
    expect(await clean(api)).toMatchObject({ note: '200 KB was freed by 2 removals', cleaned });
    expect(workspacesOn(jenkins)).toEqual(['young']);
    expect((await api.read('/controllers/a')).disk.free).toBe(1074 * KB);
    expect((await api.read('/jobs/middle/workspaces')).items).toEqual([]);
    expect(await api.run('team/old')).toMatchObject({ status: 'succeeded' });
  });

  it('removes what is idle past the age, and old executions but the last success, under any leader', async () => {
    const flaky = freestyle('exit $CODE', parameters('CODE'));
    const { api: old, jenkins, clock } = await withWorkspaces({ idle: freestyle(FILL) });
    await old.saveJob('flaky', flaky);
    for (const CODE of [0, 0, 1]) await old.run('flaky', { parameters: { CODE } });
    clock.leap(3);
    await old.run('flaky', { parameters: { CODE: 1 } });
    await set(old, { keepWorkspaces: '2h', keepExecutions: '2h' });
    const scripts = withholdAnswers(jenkins, (_, script) => script === 'list-copies');
    const operation = await beginOperation(old, 'clean', { all: true });
    await scripts.reached();
    await old.stop();
    scripts.open();
    const api = await startScheduler(old.environment);

    expect((await operationEnded(api, operation)).steps[0].cleaned).toMatchObject([
      { job: 'idle', what: 'workspace', why: has('keepWorkspaces') },
      { job: 'flaky', what: 'executions', count: 2 },
    ]);
    expect([jenkins.workspaceFiles, await numbersOf(jenkins, 'flaky')]).toEqual([['flaky'], [4, 2]]);
    expect(await api.log({ id: 2 })).toContain('Finished: SUCCESS');
  });

  it("never touches what is in use or isn't ours", async () => {
    const custom = (path: string) => freestyle(FILL, `<customWorkspace>workspace/${path}</customWorkspace>`);
    const { api, jenkins } = await withWorkspaces({
      app: freestyle(FILL),
      shared: freestyle(FILL),
      custom: custom('elsewhere'),
      manual: freestyle(`${FILL}; sleep \${T:-0}`, parameters('T')),
    });
    const foreign =
      '<description>[Managed by Jenkins Scheduler other, job 1, version id 1. Its name: foreign]</description>';
    const own = { 'app-2': freestyle(FILL), foreign: freestyle(FILL, foreign), guest: custom('shared/in') };
    for (const [name, xml] of Object.entries(own)) {
      await byHand(jenkins, `/createItem?name=${name}`, xml);
      await byHand(jenkins, `/job/${name}/build?delay=0sec`);
    }
    await until(() => jenkins.executions.filter(({ result }) => result).length === 7);
    await byHand(jenkins, '/job/manual/buildWithParameters?delay=0sec&T=600');
    await api.saveJob(
      'busy',
      pipeline(`node { sh '${FILL}' }; input id: 'Go', message: 'go?'; node { sh 'test -f out' }`),
    );
    const build = await api.running(await api.submit('busy'));
    await until(() => workspacesOn(jenkins).includes('busy'));
    const before = workspacesOn(jenkins);
    await set(api, { cleanBelow: '99%' });

    expect((await clean(api)).cleaned).toMatchObject([
      { job: 'app', spared: null },
      { job: 'shared', spared: has('custom workspace') },
    ]);
    expect(workspacesOn(jenkins)).toEqual(before.filter((name) => name !== 'app'));
    await until(() => byHand(jenkins, '/job/busy/1/input/Go/proceedEmpty').then(() => true));
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('spares a workspace whose job starts between the listing and the removal', async () => {
    const { api, jenkins } = await withWorkspaces({ app: freestyle(`${FILL}; sleep \${T:-0}`, parameters('T')) });
    await set(api, { cleanBelow: '99%' });
    jenkins.onRequest = ({ body }) => {
      const removes = body.includes('Scheduler%3A+remove');
      jenkins.faults = removes ? { delayMs: 1000 } : {};
      if (removes) void byHand(jenkins, '/job/app/buildWithParameters?delay=0sec&T=600');
    };
    expect((await clean(api)).cleaned).toMatchObject([{ job: 'app', spared: 'it is in use' }]);
    expect(workspacesOn(jenkins)).toEqual(['app']);
  });

  it('removes the copies of deleted and renamed jobs, whose names can be used again', async () => {
    const xml = freestyle(FILL);
    const { api, jenkins, clock } = await withWorkspaces({ deleted: xml, before: xml, kept: xml });
    await api.delete('/jobs/deleted').expect(204);
    bodyOf(await api.post('/jobs/before/rename', { name: 'after' }));
    await set(api, { keepExecutions: '10h' });
    await clean(api);
    expect([await jobsOn(jenkins), workspacesOn(jenkins)]).toEqual([['before', 'kept'], ['kept']]);
    clock.leap(10);
    await clean(api);
    await clean(api);
    expect([await jobsOn(jenkins), await numbersOf(jenkins, 'kept')]).toEqual([['kept'], [1]]);

    bodyOf(await api.post('/jobs/after/rename', { name: 'before' }));
    await api.saveJob('deleted', xml);
    for (const job of ['before', 'deleted']) expect(await api.run(job)).toMatchObject({ status: 'succeeded' });
  });

  it("keeps a warm-up's checkout until space is short", async () => {
    const { api, jenkins } = await withWorkspaces({});
    await api.saveJob('app', freestyle('true', git('https://git.example/app.git', 'main')), { warmUp: 1 });
    await until(async () => (await api.read('/jobs/app/workspaces')).items[0]?.warmUp.status === 'done');
    await clean(api);
    expect(jenkins.workspaceFiles).toContain('app/.git');
    await set(api, { cleanBelow: '99%' });
    await clean(api);
    expect(jenkins.workspaceFiles).toEqual([]);
  });
});

describe('a disk that fills', () => {
  it('is cleaned unasked, and below the lower mark gets no builds and raises an alert', async () => {
    const { api, jenkins } = await withWorkspaces({ old: freestyle(FILL), young: freestyle(FILL) }, OFTEN);
    await set(api, { cleanBelow: '10MB', stopBelow: '2MB' });
    jenkins.setFreeSpace(10 * 1024 * KB - 50 * KB);
    await until(async () => (await api.read('/operations?status=succeeded')).items.length > 0);
    expect(workspacesOn(jenkins)).toEqual(['young']);
    expect(await auditOf(api, 'operation.clean')).toMatchObject([{ actor: 'the scheduler' }]);

    jenkins.setFreeSpace(1024 * KB);
    await api.controllerIs('a', { disk: { full: true } });
    const build = await api.waitsFor(await api.submit('old'), 'disk_full');
    await alertIs(api, 'controller.disk_full', { state: 'open', detail: has('below 2MB') });
    await until(() => workspacesOn(jenkins).length === 0);
    jenkins.setFreeSpace(100 * 1024 * KB);
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    await alertIs(api, 'controller.disk_full', { state: 'closed' });
    expect((await api.read('/operations')).items).toHaveLength(2);
  });

  it('is watched but not cleaned where the user lacks Overall/Administer', async () => {
    const { api, jenkins } = await withWorkspaces({ app: freestyle(FILL) }, OFTEN, { deny: ['Overall/Administer'] });
    await set(api, { stopBelow: '1%' });
    jenkins.setFreeSpace(1024 * KB);
    await api.controllerIs('a', { disk: { free: 1024 * KB, full: true }, warnings: [has("disk isn't cleaned")] });
    await alertIs(api, 'controller.disk_full', { detail: has('Nothing is removed') });
    expect(await clean(api)).toMatchObject({ phase: 'skipped', note: has('Overall/Administer') });
    expect([workspacesOn(jenkins), (await api.read('/operations')).items.length]).toEqual([['app'], 1]);
  });
});
