import { CREDENTIALS_TAG } from '../../../src/jenkins/job-xml/parameter-definitions';
import { jobPath } from '../../../src/jenkins/syntax/job-name';
import { Cli } from '../../cli/jsched';
import { jenkinsUser } from '../../import/setup';
import { submitter } from '../../stories/inputs';
import { byHand, readOn } from '../../support/by-hand';
import { CONCURRENT, freestyle, git, parameters, pipeline } from '../../support/job-xml';
import { slowly } from '../real-jenkins';
import { GIT_VARIABLES, matrix, namedCommits, registerAgain } from './history-helpers';
import { twins } from './twin';

describe('history on the fleet alone', () => {
  const unique = (name: string) => `${name}-${Date.now()}`;
  const on = (name: string, rest = {}) => ({ requires: { labels: `twin-${name}` }, ...rest });
  const run = async (job: string, submission: object) => {
    const build = await twins.api.submit(job, submission);
    return slowly(() => twins.api.ended(build));
  };
  const seenBy = async (build: { id: number }) => (await twins.api.log(build)).match(/(?<=^seen ).*/gm);
  const CHAIN = 'for (def b = currentBuild; b; b = b.previousBuild) echo "seen ${b.number} ${b.result}"';

  it("goes on from the source's last builds after a cut-over, and not from a trial", async () => {
    const { api, plain } = twins;
    const [job, source, { url, push, named }] = [unique('moved'), jenkinsUser(plain), await namedCommits()];
    const script = `node { def scm = git(url: '${url}', branch: 'main'); echo "seen \${scm.GIT_PREVIOUS_COMMIT} \${scm.GIT_PREVIOUS_SUCCESSFUL_COMMIT}" }
      ${CHAIN}\ncurrentBuild.result = params.AS`;
    await source.create({ [job]: pipeline(script, parameters('AS')) });
    const cli = (await Cli.of(api)).with(source.environment);
    const atSource = (AS: string) => push() && source.build(job, { action: `buildWithParameters?delay=0sec&AS=${AS}` });
    await atSource('SUCCESS');
    await cli.text(`import ${job}`);
    await atSource('FAILURE');
    push();
    for (const _ of [2, 3, 4]) await run(job, on('a', { parameters: { AS: 'UNSTABLE' } }));
    await cli.text(`cutover ${job} --force`);
    const build = await run(job, on('a', { parameters: { AS: 'SUCCESS' } }));
    expect(named(await seenBy(build))).toEqual(['c2 c1', '5 null', '2 FAILURE', '1 SUCCESS']);
  });

  it('sets aside the runs with numbers of their own, and one that was started by hand, and loses nothing', async () => {
    const { api, controllers } = twins;
    const job = unique('older');
    const archive = "node { writeFile file: 'n', text: env.BUILD_NUMBER; archiveArtifacts 'n' }";
    await api.saveJob(job, pipeline(`${CHAIN}\n${archive}\ncurrentBuild.result = params.AS`, parameters('AS')), {
      copyArtifacts: false,
      warmUp: 0,
      uses: { ignore: ['hook'] },
    });
    const loadHook = async (wanted: boolean) => {
      await registerAgain({ loadHook: wanted });
      const history = expect.objectContaining({ name: 'history', state: wanted ? 'present' : 'missing' });
      await slowly(() => api.controllerIs('a', { features: expect.arrayContaining([history]) }));
    };
    await run(job, on('b', { parameters: { AS: 'SUCCESS' } }));
    await loadHook(false);
    const older = await run(job, on('a', { parameters: { AS: 'UNSTABLE' } })).finally(() => loadHook(true));
    expect(older.attempts[0].execution.number).toBe(1);
    await jenkinsUser(controllers[0]).build(job, { action: 'buildWithParameters?delay=0sec&AS=FAILURE' });

    expect(await seenBy(await run(job, on('a', { parameters: { AS: 'SUCCESS' } })))).toEqual([
      '3 null',
      '2 UNSTABLE',
      '1 SUCCESS',
    ]);
    expect(String((await api.get(`/builds/${older.id}/artifacts/n`).buffer(true).expect(200)).body)).toBe('2');
    const { url } = (await api.read(`/builds/${older.id}`)).attempts[0].execution;
    const path = new URL(url).pathname;
    expect(await readOn(controllers[0], `${path}consoleText`)).toContain('Finished: UNSTABLE');
    expect(await readOn(controllers[0], `${path}../2/consoleText`)).toContain('Finished: FAILURE');
  });

  it('misses no commit of a job with many branches, when a lost build runs again and when one overtakes another', async () => {
    const { api, controllers } = twins;
    const [job, [jenkins], { url, push, git: inside, named }] = [unique('pinned'), controllers, await namedCommits()];
    const script = `${GIT_VARIABLES}
      grep '^commit ' "$JENKINS_HOME/jobs/$JOB_NAME/builds/$BUILD_NUMBER/changelog.xml" | sed 's/^commit/seen +/'
      test $BUILD_NUMBER != 2 || test -e again || { touch again; sleep 60; }`;
    await api.saveJob(job, freestyle(script, CONCURRENT + git(url, '**')), { onLoss: 'rerun', warmUp: 0 });
    const commit = () => [push({ file: unique('text') }), inside('branch', '-D', 'dev')];
    commit();
    await run(job, on('b'));
    commit();
    const lost = await api.submit(job, on('a'));
    await slowly(async () => (await api.read(`/builds/${lost.id}`)).attempts[0]?.commit);
    await slowly(async () => (await api.log(lost)).includes('+ sleep'));
    await jenkins.kill();
    await jenkins.boot();
    await slowly(() => api.reaches(lost, { status: 'succeeded' }));
    commit();
    const label = unique('late');
    const late = await api.submit(job, { requires: { labels: label } });
    const early = await run(job, on('b'));
    commit();
    await registerAgain({ capabilities: { labels: ['twin-a', label] } });
    await slowly(() => api.ended(late));
    commit();
    const builds = [lost, early, late, await run(job, on('b'))];
    expect(named(await Promise.all(builds.map(seenBy)))).toEqual([
      ['2 c2 c1 c1', '+ c2', '2 c2 c1 c1', '+ c2'],
      ['4 c3 c2 c2', '+ c3'],
      ['3 c4 c2 c2', '+ c4', '+ c3'],
      ['5 c5 c3 c3', '+ c5', '+ c4'],
    ]);
  });

  it("sets a matrix's run aside with those of its configurations", async () => {
    const { api, controllers } = twins;
    const [job, [jenkins]] = [unique('grid'), controllers];
    await api.saveJob(job, matrix('echo "seen $BUILD_NUMBER $BY $OS"', parameters('BY')), { warmUp: 0 });
    const { id } = await run(job, on('a', { parameters: { BY: 'fleet' } }));
    await jenkinsUser(jenkins).build(job, { action: 'buildWithParameters?delay=0sec&BY=hand' });
    await run(job, on('b', { parameters: { BY: 'fleet' } }));
    expect(await run(job, on('a', { parameters: { BY: 'fleet' } }))).toMatchObject({ id: id + 2, status: 'succeeded' });
    const jobId = /, job (\d+),/.exec((await jenkins.json(jobPath(job), 'description')).description)[1];
    const logs = [`/job/jsched-aside-${jobId}/OS=b/2`, `${jobPath(job)}/OS=b/2`, `${jobPath(job)}/OS=b/3`];
    expect(await Promise.all(logs.map((path) => readOn(jenkins, `${path}/consoleText`)))).toEqual(
      ['seen 2 hand b', 'This build is at', 'seen 3 fleet b'].map((text) => expect.stringContaining(text)),
    );
  });

  it('fails a script that reads what neither a record nor a controller has', async () => {
    const { api, controllers } = twins;
    const job = unique('gone');
    const script = `if (currentBuild.number == 1) env.LARGE = 'x'.padRight(1200000)
      else echo "seen \${currentBuild.previousBuild.buildVariables.LARGE}"`;
    await api.saveJob(job, pipeline(script), { warmUp: 0 });
    await run(job, on('a'));
    await byHand(controllers[0], `${jobPath(job)}/1/doDelete`);
    const build = await run(job, on('b'));
    expect(build.status).toBe('failed');
    expect(await api.log(build)).toContain(`can't show the variables of ${job} #1, as a no longer has its run`);
  });

  it("lends a submitter no credential of the controller's user of the same name", async () => {
    const { api, controllers } = twins;
    const [usual, other] = [unique('usual'), unique('other')];
    await controllers[0].script(`import com.cloudbees.plugins.credentials.*
      for (id in ['${usual}', '${other}']) SystemCredentialsProvider.instance.credentials <<
        new org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl(CredentialsScope.GLOBAL, id, '', hudson.util.Secret.fromString(id))`);
    const name = unique('namesake');
    await controllers[0].script(`Jenkins.get().securityRealm.createAccount('${name}', UUID.randomUUID().toString())`);
    const namesake = await submitter(api, name);
    const declared = parameters('KEY').replace(
      /<hudson.model.StringParameterDefinition>[^]*<\/hudson.model.StringParameterDefinition>/,
      `<${CREDENTIALS_TAG}><name>KEY</name><defaultValue>${usual}</defaultValue></${CREDENTIALS_TAG}>`,
    );
    const [plugin, use] = ['org.jenkinsci.plugins.credentialsbinding.impl', 'test -n "$S"'];
    const binding = `<${plugin}.SecretBuildWrapper><bindings><${plugin}.StringBinding>
      <credentialsId>\${KEY}</credentialsId><variable>S</variable></${plugin}.StringBinding></bindings></${plugin}.SecretBuildWrapper>`;
    const bind = `node { withCredentials([string(credentialsId: 'KEY', variable: 'S')]) { sh '${use}' } }`;
    const ask = `input id: 'Go', message: 'Go?', parameters: [credentials(name: 'KEY', defaultValue: '${usual}')]`;
    const jobs = {
      freestyle: freestyle(use, `${declared}<buildWrappers>${binding}</buildWrappers>`),
      pipeline: pipeline(bind, declared),
      matrix: matrix(use, declared, binding),
      gate: pipeline(`${ask}\n${bind}`),
    };
    const outcomes = {};
    for (const [kind, xml] of Object.entries(jobs)) {
      const job = unique(kind);
      await api.saveJob(job, xml, { warmUp: 0 });
      for (const KEY of [usual, other]) {
        const build = await namesake.submit(job, on('a', kind === 'gate' ? {} : { parameters: { KEY } }));
        if (kind === 'gate') {
          await slowly(async () => (await api.read(`/builds/${build.id}/inputs`)).items.length > 0);
          await namesake.post(`/builds/${build.id}/inputs/Go/proceed`, { parameters: { KEY } }).expect(204);
        }
        (outcomes[kind] ??= []).push((await slowly(() => api.ended(build))).status);
      }
    }
    expect(outcomes).toEqual(Object.fromEntries(Object.keys(jobs).map((kind) => [kind, ['succeeded', 'failed']])));
  });

  it('sends a build that may not run twice again after a crash, if its item provably never left the queue', async () => {
    const { api, controllers } = twins;
    const [begun, waiting, [jenkins]] = [unique('begun'), unique('waiting'), controllers];
    await jenkins.script(`hudson.model.queue.QueueTaskDispatcher.all().add(new hudson.model.queue.QueueTaskDispatcher() {
      hudson.model.queue.CauseOfBlockage canRun(hudson.model.Queue.Item item) {
        item.task.name == '${waiting}' ? new hudson.model.queue.CauseOfBlockage.BecauseNodeIsBusy(Jenkins.get()) : null
      }
    })`);
    for (const job of [begun, waiting]) await api.saveJob(job, freestyle('true'), { onLoss: 'never', warmUp: 0 });
    await run(begun, on('a'));
    const build = await api.submit(waiting, on('a'));
    await slowly(async () => JSON.stringify(await api.read(`/builds/${build.id}`)).includes('waits in the queue of a'));
    const tickets = (job: string) =>
      jenkins.script(`print new File(Jenkins.get().getItem('${job}').rootDir, 'jsched-tickets').list().size()`);
    expect([await tickets(begun), await tickets(waiting)]).toEqual(['0', '1']);
    await jenkins.kill();
    await jenkins.boot();
    expect(await slowly(() => api.ended(build))).toMatchObject({ status: 'succeeded' });
  });

  it("reruns a build under its number after a crash, and leaves the controller's own jobs alone", async () => {
    const { api, controllers } = twins;
    const [job, own, [jenkins]] = [unique('crashed'), unique('own'), controllers];
    const script = 'echo "seen $BUILD_NUMBER"; test -e again || { touch again; sleep 20; }';
    await api.saveJob(job, freestyle(script), { onLoss: 'rerun', warmUp: 0 });
    const build = await api.submit(job, on('a'));
    await slowly(async () => (await readOn(jenkins, `${jobPath(job)}/1/consoleText`)).includes('+ sleep'));
    await jenkins.kill();
    await jenkins.boot();
    const { attempts } = await slowly(() => api.reaches(build, { status: 'succeeded' }));
    expect(attempts.at(-1).execution.url).toBe(`${jenkins.url}${jobPath(job)}/1/`);

    await jenkins.script(`JenkinsLocationConfiguration.get().url = '${jenkins.url}/'`);
    const user = jenkinsUser(jenkins);
    await user.create({ [own]: pipeline('echo "seen ${currentBuild.absoluteUrl} ${env.BUILD_URL}"') });
    const url = `${jenkins.url}${jobPath(own)}/${await user.build(own)}/`;
    expect(await readOn(jenkins, `${jobPath(own)}/1/consoleText`)).toContain(`seen ${url} ${url}`);
  });

  it("reads a run's result though stubs of later builds fill the job's discarder", async () => {
    const { api } = twins;
    const job = unique('discards');
    const script = `properties([buildDiscarder(logRotator(numToKeepStr: '1'))])
      if (currentBuild.number == 1) { echo 'begun'; waitUntil(quiet: true) { currentBuild.nextBuild?.result != null }; error 'fails' }`;
    await api.saveJob(job, pipeline(script), { warmUp: 0 });
    const first = await api.submit(job, on('a'));
    await slowly(async () => (await api.log(first)).includes('begun'));
    await run(job, on('b'));
    expect(await slowly(() => api.ended(first))).toMatchObject({ status: 'failed', attempts: [{ status: 'failed' }] });
  });

  it("fetches no builds that the script's discarder would have deleted", async () => {
    const job = unique('few');
    const rule = "properties([buildDiscarder(logRotator(numToKeepStr: '2'))])";
    await twins.api.saveJob(job, pipeline(`${rule}\n${CHAIN}`), { warmUp: 0 });
    for (const name of ['b', 'a', 'a', 'a', 'a']) await run(job, on(name));
    expect(await seenBy(await run(job, on('b')))).toEqual(['6 null', '5 SUCCESS', '4 SUCCESS', '1 SUCCESS']);
  });

  it('keeps a hundred stubs of a job that no running build may have seen', async () => {
    const { api, controllers } = twins;
    const [job, [jenkins]] = [unique('pruned'), controllers];
    await api.saveJob(job, freestyle('true'), { warmUp: 0 });
    await run(job, on('a'));
    const jobId = Number(/, job (\d+),/.exec((await jenkins.json(jobPath(job), 'description')).description)[1]);
    const empty = { git: [], changelogs: [], configurations: [], causes: [], variables: {}, parameters: {}, links: {} };
    const stub = { ...empty, version: 'v', result: 'SUCCESS', startedAt: 1, durationMs: 1, log: '' };
    const ask = async (stubs: object[]) => {
      const body = JSON.stringify({ job, jobId, numbers: [], lastOfSource: 0, settle: {}, drop: [], aside: [], stubs });
      expect((await jenkins.send('/jsched-history/', { method: 'POST', body })).status).toBe(200);
      return (await jenkins.json(jobPath(job), 'allBuilds[number]')).allBuilds.map(({ number }) => number);
    };
    expect(await ask(Array.from({ length: 103 }, (_, index) => ({ ...stub, number: index + 2 })))).toHaveLength(104);
    await jenkins.script(
      `[2, 3].each { new File(Jenkins.get().getItem('${job}').buildDir, "$it/jsched.txt").lastModified = 1000 }`,
    );
    expect((await ask([])).slice(-3)).toEqual([5, 4, 1]);
  });
});
