import {
  discarder,
  download,
  executionsOn,
  filesIn,
  jobWithDiscardRule,
  jobWriting,
  keep,
  textOf,
  transferIs,
} from '../artifacts/stage';
import { fromScm, repository } from '../contract/one-controller';
import { accessTo, type Api, bodyOf } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { freestyle, pipeline } from '../support/job-xml';
import { runLoop } from '../support/loops';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

async function run(api: Api, job: string, status = 'succeeded') {
  const { id } = await api.submit(job);
  await slowly(async () => (await api.read(`/builds/${id}`)).finishedAt);
  const build = await api.read(`/builds/${id}`);
  expect([build.status, await api.log(build)]).toEqual([status, expect.any(String)]);
  return build;
}

async function clean(api: Api) {
  const { id } = bodyOf(await api.post('/operations/clean', { all: true }), 202);
  await slowly(async () => (await api.read(`/operations/${id}`)).finishedAt);
  expect(await api.read(`/operations/${id}`)).toMatchObject({ status: 'succeeded' });
}

const shows = (jenkins: RealJenkins, job: string, words: string) =>
  slowly(async () => expect(await executionsOn(jenkins, job)).toBe(words) ?? true);

/** Moves the executions of every job 31 days into the past. */
async function passAMonth(jenkins: RealJenkins) {
  const printed = await jenkins.script(`
    def startTime = hudson.model.Run.getDeclaredField('startTime'), timestamp = hudson.model.Run.getDeclaredField('timestamp')
    [startTime, timestamp]*.accessible = true
    jenkins.model.Jenkins.get().allItems(hudson.model.Job).each { job ->
      job.builds.each { run -> [startTime, timestamp].each { it.setLong(run, it.getLong(run) - 31L * 86400000) }; run.save() }
    }
    print 'done'`);
  expect(printed).toBe('done');
}

async function start(settings: Record<string, string>, plugins: boolean) {
  const jenkins = await RealJenkins.start({ plugins });
  const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '120000', ...settings });
  bodyOf(await api.put('/controllers/real', accessTo(jenkins)));
  return { jenkins, api };
}

it('without a store, deletes no artifact that the job keeps until an operator states an age', async () => {
  const { jenkins, api } = await start({}, false);
  await api.saveJob('job', freestyle('true'));
  await run(api, 'job');
  await api.saveJob('job', jobWithDiscardRule({ numToKeep: 500 }));
  const [spared, kept] = [await run(api, 'job'), await run(api, 'job'), await run(api, 'job')];
  await keep(api, kept);
  await api.saveJob('deleted', jobWriting('echo old > a'));
  await api.saveJob('bare', freestyle('true'));
  const [ofDeleted] = [await run(api, 'deleted'), await run(api, 'bare')];
  for (const job of ['deleted', 'bare']) await api.delete(`/jobs/${job}`).expect(204);
  const jobs = async () => (await jenkins.json('', 'jobs[name]')).jobs.map(({ name }) => name);

  await passAMonth(jenkins);
  await clean(api);
  await shows(jenkins, 'job', '2a 3ak 4a');
  expect([await textOf(api, spared, 'a'), await jobs()]).toEqual(['text\n', ['deleted', 'job']]);
  expect((await api.delete('/controllers/real').expect(409)).body.detail).toContain('artifacts of 4 builds');

  await api.saveJob('deleted', freestyle('test ! -e a'));
  await run(api, 'deleted');
  expect(await textOf(api, ofDeleted, 'a')).toBe('old\n');

  bodyOf(await api.put('/fleet', { keepExecutions: '30d', keepExecutionsStated: true }));
  await clean(api);
  await shows(jenkins, 'job', '3ak 4a');
  expect(await jobs()).toEqual(['deleted', 'job']);

  // Jenkins' own discarder, from a file that leaves its other limits out.
  await api.saveJob(
    'job',
    jobWriting('echo text > a', '<logRotator><artifactNumToKeep>1</artifactNumToKeep></logRotator>'),
  );
  await run(api, 'job');
  // The first two are back as stubs, for the fifth to see.
  await shows(jenkins, 'job', '1 2 3ak 4 5a');
  await api.delete(`/builds/${kept.id}/keep`).expect(200);
  await shows(jenkins, 'job', '1 2 3a 4 5a');

  await api.saveJob('aged', jobWithDiscardRule({ daysToKeep: 7 }));
  for (let count = 0; count < 2; count++) await run(api, 'aged');
  await api.saveJob('aged', jobWithDiscardRule({ daysToKeep: 365 }));
  await runLoop(api, "updating copies' discarders");
  await slowly(async () => (await (await jenkins.send('/job/aged/config.xml')).text()).includes('<daysToKeep>365<'));
  await passAMonth(jenkins);
  expect(await jenkins.script("jenkins.model.Jenkins.get().getItem('aged').logRotate()")).toBe('');
  await shows(jenkins, 'aged', '1a 2a');
});

it("with a store, follows a script's rule, and cleans only what is stored", async () => {
  const folder = await temporaryFolder();
  const { jenkins, api } = await start({ JSCHED_ARTIFACT_DIR: folder }, true);
  const archive = "writeFile file: 'a', text: 'text'; archiveArtifacts 'a'";
  const rule = "buildDiscarder(logRotator(artifactNumToKeepStr: '2'))";
  const scripts = {
    scripted: `properties([${rule}]); node { ${archive} }`,
    declarative: `pipeline { agent any\n options { ${rule} }\n stages { stage('a') { steps { ${archive} } } } }`,
  };
  for (const [job, script] of Object.entries(scripts)) {
    await api.saveJob(job, pipeline(script));
    const builds = [await run(api, job), await run(api, job), await run(api, job)];
    await transferIs(api, builds[0], 'discarded');
    for (const build of builds.slice(1)) await transferIs(api, build, 'copied');
    expect((await download(api, builds[0], 'a').expect(410)).body.detail).toContain('of the last 2 builds');
  }
  await slowly(async () => (await filesIn(folder)).length === 4);

  const publisher =
    '<publishers><hudson.tasks.ArtifactArchiver><artifacts>a</artifacts></hudson.tasks.ArtifactArchiver></publishers>';
  const axes =
    '<axes><hudson.matrix.TextAxis><name>X</name><values><string>1</string></values></hudson.matrix.TextAxis></axes>';
  const matrix = freestyle(
    'echo text > a',
    `<properties>${discarder({ numToKeep: 500 })}</properties>${axes}${publisher}`,
  );
  await api.saveJob('matrix', matrix.replace(/project>/g, 'matrix-project>'));
  for (let count = 0; count < 2; count++) await run(api, 'matrix');

  await passAMonth(jenkins);
  await clean(api);
  await shows(jenkins, 'scripted', '3a');
  expect(await textOf(api, { id: 2 }, 'a')).toBe('text');
  // Its configurations' artifacts are in no store.
  await shows(jenkins, 'matrix', '1 2');
  expect((await api.delete('/controllers/real').expect(409)).body.detail).toContain('artifacts of 2 builds (7, 8)');

  const { url } = await repository(
    `properties([${rule}]); node { ${archive} }\nif (env.BUILD_NUMBER == '1') currentBuild.keepLog = true`,
  );
  await api.saveJob('scm', fromScm(url, true));
  const [marked, discarded] = [
    await run(api, 'scm'),
    await run(api, 'scm'),
    await run(api, 'scm'),
    await run(api, 'scm'),
  ];
  await transferIs(api, discarded, 'discarded');
  await transferIs(api, marked, 'copied');
  expect([marked.keepForever, discarded.keepForever]).toEqual([true, false]);
});
