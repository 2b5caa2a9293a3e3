import { readdir } from 'node:fs/promises';
import { parse } from 'node:path';
import { addFlakyController, jobWriting, transferIs } from '../artifacts/stage';
import { accessTo, type Api, bodyOf } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { freestyle, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

const ON_REAL = { requires: { labels: 'real' } };
const BUILDER = `<hudson.plugins.copyartifact.CopyArtifact plugin="copyartifact@1.46"><project>tool</project><excludes>outside</excludes>
  <selector class="hudson.plugins.copyartifact.StatusBuildSelector"/></hudson.plugins.copyartifact.CopyArtifact>`;

async function logOf(api: Api, build) {
  await slowly(async () => (await api.read(`/builds/${build.id}`)).finishedAt);
  return api.log(build);
}

it('copyArtifacts needs no plugin, reaches an agent, and goes on after a crash', async () => {
  const names = (await readdir(process.env.JENKINS_PLUGINS)).map((file) => parse(file).name);
  const plugins = names.filter((name) => name !== 'copyartifact');
  const JSCHED_ARTIFACT_DIR = await temporaryFolder();
  const [api, jenkins] = await Promise.all([startScheduler({ JSCHED_ARTIFACT_DIR }), RealJenkins.start({ plugins })]);
  await jenkins.connectAgent('far');
  bodyOf(await api.put('/controllers/real', { ...accessTo(jenkins), capabilities: { labels: ['real'] } }));
  const save = async (job: string, xml: string, policy: object = ON_REAL) => {
    await api.saveJob(job, xml, { warmUp: 0, ...policy });
    return api.submit(job);
  };

  // Only the store has these, and knows what they are besides their bytes.
  const tool = await save(
    'tool',
    jobWriting(
      `echo 'echo it runs' > tool; chmod 700 tool; ln -s tool link; ln -s "$PWD/tool" outside; seq 3000000 > big`,
    ).replace('</artifacts>', '$&<followSymlinks>true</followSymlinks>'),
  );
  await logOf(api, tool);
  await transferIs(api, tool, 'copied');
  await jenkins.script("Jenkins.get().getItem('tool').lastBuild.delete()");
  expect(String((await api.get(`/builds/${tool.id}/artifacts/link`).responseType('blob')).body)).toBe('echo it runs\n');
  const CHECK = 'test -L link && ./link; seq 3000000 | cmp - big && echo "whole in $PWD"';
  const declarative = `pipeline { agent { label 'far' }; stages { stage('s') { steps {
    copyArtifacts projectName: 'tool', selector: specific('1'), excludes: 'outside'
    copyArtifacts projectName: 'tool', selector: upstream(fallbackToLastSuccessful: true), filter: 'tool'
    sh '${CHECK}'
  } } } }`;
  const builder = freestyle(CHECK).replace('<builders>', `<builders>${BUILDER}`);
  expect(await logOf(api, await save('declarative', pipeline(declarative)))).toMatch(
    /^it runs\n[^]*^whole in .*\/far\//m,
  );
  expect(await logOf(api, await save('freestyle', builder))).toMatch(/^it runs\n[^]*^whole in /m);

  const source = await addFlakyController(api, 'source');
  const lib = jobWriting('seq 100000 > big; echo "from $BUILD_NUMBER" > version');
  await logOf(api, await save('lib', lib, { requires: { labels: 'source' }, copyArtifacts: false }));
  source.fault = (path) => (path === 'big' ? 'stalls' : undefined);
  const script = `node('far') {
    try {
      timeout(time: 3, unit: 'SECONDS') { copyArtifacts projectName: 'lib', selector: lastSuccessful(), filter: 'big' }
    } catch (stopped) {
      waitUntil(quiet: true) { !fileExists('big') }
      echo 'nothing is left'
    }
    copyArtifacts projectName: 'lib', selector: lastSuccessful(stable: true)
    sh 'seq 100000 | cmp - big && cat version'
  }`;
  const resumed = await save('resumed', pipeline(script), { ...ON_REAL, onLoss: 'never' });
  await slowly(async () => source.downloads.includes('version'));
  await jenkins.kill();
  source.fault = () => undefined;
  await api.run('lib');
  await jenkins.boot();
  await jenkins.connectAgent('far');
  expect(await logOf(api, resumed)).toMatch(/nothing is left\n[^]*Resuming build[^]*^from 1\n[^]*Finished: SUCCESS/m);
});
