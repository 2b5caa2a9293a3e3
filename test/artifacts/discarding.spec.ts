import { DiscardPolicy } from '../../src/builds/artifacts/discarding/discard-policy';
import { EventCenter } from '../../src/events/event-center';
import { Cli } from '../cli/jsched';
import { remoteOf } from '../jenkins-api/remote';
import { alertsOf, has } from '../maintenance/helpers';
import { databaseOf, untilCounted } from '../reports/setup';
import type { Api } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { temporaryFolder } from '../support/cleanup';
import { git, parameters, pipeline } from '../support/job-xml';
import { runLoop } from '../support/loops';
import { startScheduler } from '../support/scheduler';
import { eventually, until } from '../support/until';
import {
  addFlakyController,
  alertOf,
  discarder,
  download,
  executionsOn,
  filesIn,
  jobWithDiscardRule,
  keep,
  listing,
  QUICK_RETRIES,
  requestTransfer,
  textOf,
  transferIs,
} from './stage';

async function withStore(settings = {}) {
  const folder = await temporaryFolder();
  const api = await startScheduler({ JSCHED_ARTIFACT_DIR: folder, ...QUICK_RETRIES, ...settings });
  const stored = async () =>
    (await filesIn(folder)).map((file) => Number(/(\d+)-1\/[^/]+$/.exec(file)[1])).sort((a, b) => a - b);
  return { api, expectStored: (...ids: number[]) => eventually(async () => expect(await stored()).toEqual(ids)) };
}

async function runAndTransfer(api: Api, CODE = 0, rest = {}) {
  const build = await api.run('job', { parameters: { CODE }, ...rest });
  await transferIs(api, build, 'copied');
  return build;
}

describe("the store follows a job's rule", () => {
  it("over the fleet's builds, and spares the last successful and the last stable one", async () => {
    const { api, expectStored } = await withStore();
    for (const name of 'ab') await api.addController(name, { capabilities: { labels: [name] } });
    await api.saveJob('job', jobWithDiscardRule({ artifactNumToKeep: 2 }));
    const builds = [];
    for (const [index, code] of [0, 0, 2, 1, 1, 1].entries())
      builds.push(await runAndTransfer(api, code, { requires: { labels: 'ab'[index % 2] } }));
    expect(builds.map(({ status }) => status).slice(1, 4)).toEqual(['succeeded', 'unstable', 'failed']);
    await expectStored(2, 3, 5, 6);

    const reason = "They were discarded by the job's rule, which keeps artifacts of the last 2 builds.";
    expect((await download(api, builds[3], 'a').expect(410)).body).toMatchObject({
      code: 'artifact_discarded',
      detail: has(reason),
    });
    await download(api, builds[3], 'never-was').expect(404);
    await requestTransfer(api, builds[3]).expect(410);
    expect(await listing(api, builds[3])).toMatchObject({
      items: [{ path: 'a', state: 'discarded', reason }],
      copy: { status: 'discarded', copiedFiles: 0 },
    });
    expect((await remoteOf(api).json('/job/job/4')).artifacts).toEqual([]);

    await api.saveJob('job', jobWithDiscardRule({ numToKeep: 1, removeLastBuild: true }));
    await expectStored(6);
  });

  it('by age, except for what was stored before rules applied and what is kept for ever', async () => {
    const { api, expectStored } = await withStore();
    await api.addController('a');
    await api.saveJob('job', jobWithDiscardRule({ daysToKeep: 3 }));
    const builds = [];
    for (let count = 0; count < 5; count++) builds.push(await runAndTransfer(api, 1));
    const database = databaseOf(api);
    await database.execute('UPDATE artifact_copies SET discardable = DEFAULT WHERE buildId = 1');
    await keep(api, builds[1]);
    await database.execute('UPDATE builds SET startedAt = startedAt - INTERVAL IF(id = 4, 71, 73) HOUR WHERE id < 5');
    api.app.get(EventCenter).emit('job.changed', { jobId: 1 });
    await expectStored(1, 2, 4, 5);
    expect((await download(api, builds[2], 'a').expect(410)).body.detail).toContain('for 3 days');

    await api.delete('/builds/2/keep').expect(200);
    await expectStored(1, 4, 5);
  });

  it('in the order in which builds started, so that one which waited long is not the oldest', async () => {
    const { api, expectStored } = await withStore();
    await api.addController('a');
    await api.saveJob('job', jobWithDiscardRule({ artifactNumToKeep: 2 }));
    const late = await api.submit('job', { requires: { labels: 'b' } });
    for (let count = 0; count < 3; count++) await runAndTransfer(api);
    await api.addController('b', { capabilities: { labels: ['b'] } });
    await api.ended(late);
    await transferIs(api, late, 'copied');
    await runAndTransfer(api);
    await expectStored(1, 4, 5);
    await runAndTransfer(api);
    await expectStored(5, 6);
  });

  it('except for a build that was marked on its controller after its end', async () => {
    const { api, expectStored } = await withStore({ JSCHED_ARTIFACT_RETRY_MS: '60000' });
    const jenkins = await api.addController('a');
    await api.saveJob('job', jobWithDiscardRule({ numToKeep: 1 }));
    await runAndTransfer(api);
    await byHand(jenkins, '/job/job/1/toggleLogKeep');
    for (let count = 0; count < 2; count++) await runAndTransfer(api);
    await expectStored(1, 3);
    expect(await api.read('/builds/1')).toMatchObject({ keepForever: true });
  });

  const ARCHIVE = "writeFile file: 'a', text: 'text'; archiveArtifacts 'a'";
  const rotator = (count: number) => `buildDiscarder(logRotator(numToKeepStr: '${count}'))`;
  const url = 'https://git.example/app.git';
  const definition = `<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git(url, 'main')}<scriptPath>Jenkinsfile</scriptPath></definition>`;

  it('that a Declarative script sets', async () => {
    const { api, expectStored } = await withStore();
    await api.addController('a');
    const stages = `stages { stage('a') { steps { ${ARCHIVE} } } }`;
    await api.saveJob('job', pipeline(`pipeline { agent any\n options { ${rotator(2)} }\n ${stages} }`));
    for (let count = 0; count < 3; count++) await transferIs(api, await api.run('job'), 'copied');
    await expectStored(2, 3);
  });

  it('that a Jenkinsfile sets, in place of a stricter one, and none while that is not known', async () => {
    const { api, expectStored } = await withStore();
    const jenkinsfiles = { [url]: `properties([${rotator(3)}])\nnode { ${ARCHIVE} }` };
    await api.addController('a', { jenkinsfiles });
    const properties = parameters().replace('</properties>', `${discarder({ numToKeep: 1 })}</properties>`);
    await api.saveJob('job', `<flow-definition>${properties}${definition}</flow-definition>`);
    for (let count = 0; count < 4; count++) await transferIs(api, await api.run('job'), 'copied');
    await expectStored(2, 3, 4);

    jenkinsfiles[url] = `node { ${ARCHIVE} }\nerror 'before its properties'`;
    await transferIs(api, await api.run('job'), 'copied');
    jenkinsfiles[url] = `properties([${rotator(4)}])\nnode { ${ARCHIVE} }`;
    await transferIs(api, await api.run('job'), 'copied');
    await expectStored(3, 4, 5, 6);
  });

  it('that the newest Jenkinsfile sets, though a build of an earlier one ends last', async () => {
    const { api, expectStored } = await withStore();
    const scripts = {
      earlier: `properties([${rotator(1)}])\ninput id: 'Go', message: 'go?'`,
      later: `properties([${rotator(2)}])\nnode { ${ARCHIVE} }`,
    };
    const add = (name: string) =>
      api.addController(name, { capabilities: { labels: [name] }, jenkinsfiles: { [url]: scripts[name] } });
    const [earlier] = [await add('earlier'), await add('later')];
    await api.saveJob('job', `<flow-definition>${definition}</flow-definition>`);
    const slow = await api.running(await api.submit('job', { requires: { labels: 'earlier' } }));
    for (let count = 0; count < 3; count++)
      await transferIs(api, await api.run('job', { requires: { labels: 'later' } }), 'copied');
    await expectStored(3, 4);
    await until(() => byHand(earlier, '/job/job/1/input/Go/proceedEmpty').then(() => true));
    await api.ended(slow);
    expect(await api.app.get(DiscardPolicy).ruleOf(1)).toMatchObject({ builds: 2 });
  });
});

describe("a controller's own discarder", () => {
  it('takes nothing that waits to be copied, and what the rule discards meanwhile is no failure', async () => {
    const { api, expectStored } = await withStore();
    const one = await addFlakyController(api, 'one');
    const shows = (words: string) => eventually(async () => expect(await executionsOn(one.jenkins, 'job')).toBe(words));
    await api.saveJob('job', jobWithDiscardRule({ artifactNumToKeep: 2 }));
    one.fault = () => 503;
    const first = await api.run('job');
    await shows('1ak');
    // Executions that are no builds of the fleet count there too.
    for (const expected of ['1ak 2a', '1ak 2a 3a']) {
      await byHand(one.jenkins, '/job/job/buildWithParameters?delay=0sec');
      await shows(expected);
    }
    one.fault = () => undefined;
    await transferIs(api, first, 'copied');
    await shows('1a 2a 3a');

    one.fault = () => 503;
    const [second, ...later] = [await api.run('job'), await api.run('job'), await api.run('job')];
    await transferIs(api, second, 'discarded');
    one.fault = () => undefined;
    for (const build of later) await transferIs(api, build, 'copied');
    await expectStored(3, 4);
    expect(await alertsOf(api, 'artifacts.not_copied')).toEqual([]);
  });

  it('learns of a longer age also where the job has not run since', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('a');
    await api.saveJob('job', jobWithDiscardRule({ daysToKeep: 7, artifactDaysToKeep: 400 }));
    await api.run('job');
    await api.saveJob('job', jobWithDiscardRule({ daysToKeep: 365 }));
    await runLoop(api, "updating copies' discarders");
    await eventually(async () =>
      expect(await readOn(jenkins, '/job/job/config.xml')).toMatch(/<daysToKeep>365<[^]*<artifactDaysToKeep>400</),
    );
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it('spares a build that is kept for ever, as retention does', async () => {
    const api = await startScheduler({ JSCHED_KEEP_BUILDS_DAYS: '1', JSCHED_KEEP_LOGS_DAYS: '1' });
    const jenkins = await api.addController('a');
    const [cli, submitter] = [await Cli.of(api), await api.as('default', 'submitter')];
    await api.saveJob('job', jobWithDiscardRule({ artifactNumToKeep: 1 }));
    const kept = await api.run('job');
    expect(await cli.text('builds keep 1')).toMatch(/is kept for ever/);
    await until(async () => (await executionsOn(jenkins, 'job')) === '1ak');
    for (let count = 0; count < 2; count++) await api.run('job');
    expect(await executionsOn(jenkins, 'job')).toBe('1ak 2 3a');

    await untilCounted(api);
    await databaseOf(api).execute('UPDATE builds SET finishedAt = finishedAt - INTERVAL 2 DAY');
    await runLoop(api, 'deleting old records');
    expect((await api.read('/builds')).items).toMatchObject([{ id: 1, keepForever: true }]);
    expect([await textOf(api, kept, 'a'), await api.log(kept)]).toEqual(['text\n', has('Finished: SUCCESS')]);

    await (await api.as('default', 'viewer')).post('/builds/1/keep').expect(403);
    await (await api.as('other', 'admin')).delete('/builds/1/keep').expect(404);
    await submitter.delete('/builds/1/keep').expect(403);
    await remoteOf(submitter).post('/job/job/1/toggleLogKeep').expect(403);
    expect((await remoteOf(api).json('/job/job/1')).keepLog).toBe(true);
    expect(await cli.text('builds unkeep 1')).toMatch(/is no longer kept/);
    await until(async () => (await executionsOn(jenkins, 'job')) === '1a 2 3a');
    await remoteOf(submitter).post('/job/job/1/toggleLogKeep').expect(302);
    await until(async () => (await executionsOn(jenkins, 'job')) === '1ak 2 3a');
  });

  it("and the store's spare a build that was marked on the controller while it ran", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('a');
    await api.saveJob('job', pipeline("input id: 'Go', message: 'go?'"));
    const build = await api.running(await api.submit('job'));
    await byHand(jenkins, '/job/job/1/toggleLogKeep');
    await until(() => byHand(jenkins, '/job/job/1/input/Go/proceedEmpty').then(() => true));
    expect(await api.ended(build)).toMatchObject({ keepForever: true });
  });

  it('is told of where it cannot be made to spare one', async () => {
    const api = await startScheduler();
    await api.addController('a', { deny: ['Run/Update'] });
    await api.saveJob('job', jobWithDiscardRule());
    await keep(api, await api.run('job'));
    const alert = await alertOf(api, { kind: 'artifacts.keep_refused', state: 'open' });
    expect(alert.detail).toContain('lacks the Run/Update permission');
  });
});
