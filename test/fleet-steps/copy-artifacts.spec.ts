import { writeFile } from 'node:fs/promises';
import { BuildRecordsService } from '../../src/builds/history/build-records.service';
import { Database } from '../../src/platform/database/database';
import {
  addFlakyController,
  filesIn,
  jobWithDiscardRule,
  jobWriting,
  QUICK_RETRIES,
  transferIs,
} from '../artifacts/stage';
import { answerGate, firstOf } from '../stories/waiting-builds';
import { type Api, bodyOf } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const LIB = jobWriting('seq 100000 > big; echo "from $JOB_NAME $BUILD_NUMBER" > version; touch other');
const APP = pipeline(
  `node {
    deleteDir()
    copyArtifacts projectName: params.FROM, selector: lastSuccessful(), excludes: 'other', target: 'in'
    sh 'cat in/version'
  }`,
  parameters('FROM'),
);

it("copyArtifacts keeps its choice through a change of leader, and never takes an older build's files", async () => {
  const store = await temporaryFolder();
  const first = await startScheduler({ JSCHED_ARTIFACT_DIR: store, ...QUICK_RETRIES });
  const [one] = await Promise.all([
    addFlakyController(first, 'one'),
    first.addController('two', { capabilities: { labels: ['two'] } }),
    first.saveJob('unstored', LIB, { requires: { labels: 'one' }, copyArtifacts: false }),
    first.saveJob('stored', LIB, { requires: { labels: 'one' } }),
    first.saveJob('discarding', jobWithDiscardRule({ artifactNumToKeep: 1, removeLastBuild: true })),
    first.saveJob('matrix', '<matrix-project><axes/></matrix-project>'),
    first.saveJob('app', APP, { requires: { labels: 'two' } }),
    first.as('other', 'admin').then((other) => other.saveJob('foreign', LIB)),
  ]);
  const logOfCopy = async (api: Api, FROM: string) => api.log(await api.run('app', { parameters: { FROM } }));

  await first.run('unstored');
  one.fault = (path) => (path === 'big' ? 'stalls' : undefined);
  const copying = await first.submit('app', { parameters: { FROM: 'unstored' } });
  await until(() => one.stalled > 0);
  await first.run('unstored');
  one.fault = () => undefined;
  await first.stop();
  const api = await startScheduler(first.environment);
  expect(await api.ended(copying)).toMatchObject({ status: 'succeeded' });
  expect(await api.log(copying)).toMatch(/Copied 2 artifacts from "unstored" build number 1\n[^]*from unstored 1\n/);
  expect(one.downloads).not.toContain('other');

  await transferIs(api, await api.run('stored'), 'copied');
  const discarded = await api.run('discarding');
  await api.run('discarding', { parameters: { CODE: '1' } });
  await transferIs(api, discarded, 'discarded');
  expect(await logOfCopy(api, 'discarding')).toMatch(/discarding #1\. .*discarded by the job's rule/);

  const { id } = await api.read('/jobs/discarding');
  const lastAtSource = { number: 40, result: 'SUCCESS', details: null } as const;
  await api.app
    .get(Database)
    .transaction((tx) =>
      api.app
        .get(BuildRecordsService)
        .replaceOfSource(tx, { jobId: id, adoptedBy: null }, discarded.id, [lastAtSource]),
    );
  expect(await logOfCopy(api, 'discarding')).toContain("ran before that job's cut-over");

  one.fault = () => 502;
  const logs = await Promise.all(['unstored', 'stored', 'foreign', 'matrix/A=a'].map((job) => logOfCopy(api, job)));
  expect(logs[0]).toMatch(/Failed to copy artifacts from unstored #2\. .*"one", which can't be asked now/);
  expect(logs[1]).toContain('from stored 1');
  expect(logs[2]).toContain('Unable to find project for artifact copy: foreign');
  expect(logs[3]).toContain("the artifacts of a matrix job's configurations");

  await one.jenkins.crash();
  bodyOf(await api.delete('/controllers/one?allowArtifactLoss=true'), 204);
  const version = (await filesIn(store)).find((file) => file.endsWith('-version'));
  await writeFile(version, 'from stored 2\n');
  const [gone, damaged] = await Promise.all(['unstored', 'stored'].map((job) => logOfCopy(api, job)));
  expect(gone).toMatch(/unstored #2\. .*has left the fleet\. Build unstored again/);
  expect(damaged).toContain('"version" is damaged in the artifact store');
});

it('copyArtifacts ends for more files at a time than a controller has connections, from and to that one', async () => {
  const api = await startScheduler();
  await api.addController('one');
  await api.saveJob('lib', jobWriting([...'abcd'].map((name) => `seq 40000 > ${name}`).join('; ')));
  const branches = Array.from({ length: 20 }, (_, n) => `b${n}: { copyArtifacts projectName: 'lib', target: '${n}' }`);
  await api.saveJob('app', pipeline(`node { parallel(${branches.join(', ')}) }`));
  await api.run('lib');
  expect((await api.log(await api.run('app'))).match(/Copied 4 artifacts/g)).toHaveLength(20);
});

it("copyArtifacts waits for an upstream build's rerun to archive all that it had", async () => {
  const api = await startScheduler();
  const add = (name: string) => api.addController(name, { capabilities: { labels: [name] } });
  const [top] = await Promise.all([add('top'), add('below')]);
  const archive = (name: string) => `node { sh 'touch ${name}'; archiveArtifacts '${name}' }`;
  const copy = "input 'Copy?'\nnode { copyArtifacts projectName: 'top', selector: upstream() }";
  await api.saveJob('top', pipeline(`${archive('a')}\ninput 'Go on?'\n${archive('b')}\nbuild 'below'`), {
    requires: { labels: 'top' },
  });
  await api.saveJob('below', pipeline(copy), { requires: { labels: 'below' } });
  const parent = await api.submit('top');
  await answerGate(api, parent);
  const child = await firstOf(api, 'below');
  await top.crash();
  await top.boot();
  await api.reaches(parent, { attempts: [{ status: 'lost' }, { status: 'running' }] });
  await until(async () => (await api.read(`/builds/${parent.id}/inputs`)).items.length > 0);
  await answerGate(api, child);
  await api.reaches(child, { waiting: { reason: 'artifacts' } });
  await answerGate(api, parent);
  await api.ended(child);
  expect(await api.log(child)).toContain('Copied 2 artifacts');
});
