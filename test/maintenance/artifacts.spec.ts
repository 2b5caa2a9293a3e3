import { rm } from 'node:fs/promises';
import { executionsOn, filesIn, jobArchiving, jobWithDiscardRule, keep, textOf, transferIs } from '../artifacts/stage';
import { Cli } from '../cli/jsched';
import { databaseOf } from '../reports/setup';
import { type Api, bodyOf } from '../support/api';
import { readOn } from '../support/by-hand';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { has, leapingClock, pollEvery, runOperation } from './helpers';

const DAYS_31 = 31 * 24;
const DAYS_30_S = 30 * 86_400;

const clean = async (api: Api) => (await runOperation(api, 'clean', { all: true })).steps[0];
const jobsOn = async (jenkins) =>
  JSON.parse(await readOn(jenkins, '/api/json?tree=jobs[name]')).jobs.map(({ name }) => name);

async function setup(settings = {}) {
  pollEvery(50);
  const [api, clock] = [await startScheduler(settings), leapingClock()];
  return { api, clock, jenkins: await api.addController('a', { clock }) };
}

describe('after 30 days, a clean-up', () => {
  it('spares executions with artifacts if there is no store, until an operator states that age', async () => {
    const { api, jenkins, clock } = await setup();
    const cli = await Cli.of(api);
    for (const xml of [freestyle('true'), ...Array(3).fill(jobWithDiscardRule({ numToKeep: 500 }))]) {
      await api.saveJob('job', xml);
      await api.run('job');
    }
    await keep(api, { id: 3 });
    clock.leap(DAYS_31);
    // Each way of saving the settings stores the default too, which must not count as stated.
    const stored = {
      requireApproval: false,
      cleanBelow: '1GB',
      stopBelow: '0',
      keepWorkspaces: 60,
      keepExecutions: DAYS_30_S,
    };
    await databaseOf(api).execute('UPDATE fleet_settings SET settings = ?', [JSON.stringify(stored)]);
    bodyOf(await api.put('/fleet', { ...(await api.read('/fleet')), cleanBelow: '2GB' }));
    expect(await cli.text('fleet save --clean-below 3GB')).toContain('30d, or longer with artifacts');
    await cli.write({ 'fleet.yaml': 'fleet: { cleanBelow: 4GB }' });
    await cli.text('apply -f fleet.yaml');

    expect((await clean(api)).cleaned).toContainEqual(
      expect.objectContaining({ spared: has('2 executions are kept') }),
    );
    await until(async () => (await executionsOn(jenkins, 'job')) === '2a 3ak 4a');
    expect(await textOf(api, { id: 2 }, 'a')).toBe('text\n');

    await cli.text('fleet save --keep-executions 30d');
    await clean(api);
    expect(await executionsOn(jenkins, 'job')).toBe('3ak 4a');
  });

  it('takes only those whose artifacts are all in the store', async () => {
    const folder = await temporaryFolder();
    const { api, jenkins, clock } = await setup({ JSCHED_ARTIFACT_DIR: folder, JSCHED_ARTIFACT_LIMIT_FILES: '1' });
    const run = async (xml: string, status: string | null, policy = {}) => {
      await api.saveJob('job', xml, policy);
      const build = await api.run('job');
      if (status) await transferIs(api, build, status);
    };
    await run(jobArchiving({ a: 'lost from the store' }), 'copied');
    await rm((await filesIn(folder))[0]);
    await run(jobArchiving({ a: 'stored' }), 'copied');
    await run(jobArchiving({ a: 'not asked for' }), null, { copyArtifacts: false });
    await run(jobArchiving({ a: 'stored', b: 'past the limit' }), 'partial');
    await run(jobArchiving({ a: 'the last success' }), 'partial');
    clock.leap(DAYS_31);
    await clean(api);
    expect(await executionsOn(jenkins, 'job')).toBe('1a 3a 4a 5a');
    expect(await textOf(api, { id: 2 }, 'a')).toBe('stored');
  });
});

describe('the copy of a job that is deleted or renamed', () => {
  it('stays for its artifacts, also when another job takes its name', async () => {
    const { api, jenkins, clock } = await setup();
    for (const name of ['deleted', 'team/before']) await api.saveJob(name, jobArchiving({ a: name }));
    const builds = [await api.run('deleted'), await api.run('team/before')];
    await api.delete('/jobs/deleted').expect(204);
    bodyOf(await api.post('/jobs/team%2Fbefore/rename', { name: 'after' }));
    clock.leap(DAYS_31);
    await clean(api);
    expect([await jobsOn(jenkins), jenkins.workspaceFiles]).toEqual([['deleted', 'team'], []]);

    for (const name of ['deleted', 'team/before']) {
      await api.saveJob(name, freestyle('true'));
      expect(await api.run(name)).toMatchObject({ status: 'succeeded', attempts: [{ execution: { number: 1 } }] });
    }
    await clean(api);
    expect(await Promise.all(builds.map((build) => textOf(api, build, 'a')))).toEqual(['deleted', 'team/before']);

    bodyOf(await api.put('/fleet', { keepExecutions: '30d', keepExecutionsStated: true }));
    await clean(api);
    expect(await jobsOn(jenkins)).toEqual(['deleted', 'team']);
  });
});

describe('a controller that holds the only artifacts', () => {
  const REMOVE = { controllers: ['a'], allowGaps: true };

  it('is removed only if the operator accepts their loss', async () => {
    const { api } = await setup();
    const cli = await Cli.of(api);
    await api.saveJob('job', jobWithDiscardRule({ artifactNumToKeep: 1 }));
    for (let count = 0; count < 2; count++) await api.run('job');
    expect((await api.delete('/controllers/a').expect(409)).body).toMatchObject({
      code: 'would_lose_artifacts',
      detail: has('the only artifacts of 1 build (2)'),
    });
    expect((await runOperation(api, 'remove', REMOVE)).steps).toMatchObject([
      { phase: 'failed', note: has('only artifacts') },
    ]);
    expect((await cli.run('controllers remove a')).stderr).toContain('add --allow-artifact-loss');
    await cli.text('controllers remove a --allow-artifact-loss');
    await api.get('/controllers/a').expect(404);
  });

  it('has them copied first, if there is a store by then', async () => {
    const { api: earlier } = await setup();
    await earlier.saveJob('job', jobWithDiscardRule());
    const build = await earlier.run('job');
    await earlier.stop();
    const api = await startScheduler({ ...earlier.environment, JSCHED_ARTIFACT_DIR: await temporaryFolder() });
    expect(await runOperation(api, 'remove', REMOVE)).toMatchObject({ status: 'succeeded' });
    expect(await textOf(api, build, 'a')).toBe('text\n');
  });
});

describe("the fleet's settings", () => {
  it('refuse a stale save, and keep approval on unless a save says otherwise', async () => {
    const api = await startScheduler();
    const read = await api.read('/fleet');
    const saved = bodyOf(await api.put('/fleet', { ...read, requireApproval: true }).set('if-match', read.etag));
    const stale = await api.put('/fleet', { ...read, cleanBelow: '15%' }).set('if-match', read.etag);
    expect([stale.status, stale.body.code, await api.read('/fleet')]).toEqual([412, 'stale', saved]);

    expect(bodyOf(await api.post('/fleet/plan', { cleanBelow: '15%' })).changes).toMatchObject([
      { field: 'cleanBelow' },
    ]);
    expect(bodyOf(await api.put('/fleet', { cleanBelow: '15%' }))).toMatchObject({ requireApproval: true });
    const cli = await Cli.of(api);
    expect(await cli.json('fleet save --require-approval default')).toMatchObject({ requireApproval: false });
  });

  it('do not take the default age as stated when a client sends back all that it knows of', async () => {
    const api = await startScheduler();
    const { cleanBelow, keepExecutions } = await api.read('/fleet');
    expect(bodyOf(await api.put('/fleet', { cleanBelow, keepExecutions }))).toMatchObject({
      keepExecutionsStated: false,
    });
  });

  it('count a stored age as stated unless it is the default', async () => {
    const api = await startScheduler();
    await databaseOf(api).execute('UPDATE fleet_settings SET settings = ?', [
      JSON.stringify({ keepExecutions: 86_400 }),
    ]);
    expect(await api.read('/fleet')).toMatchObject({ keepExecutions: 86_400, keepExecutionsStated: true });
  });
});
