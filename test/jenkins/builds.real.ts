import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { remoteOf } from '../jenkins-api/remote';
import { expectOwnCommit, expectRerunsOfFirstCommit } from '../stories/commits';
import { expectMissingPermissionNamed, INPUT_STORIES } from '../stories/inputs';
import { PARAMETER_STORIES, PASSWORD } from '../stories/parameters';
import { INTO_FOLDER, ONLY_SOURCES, realRepository, saidIn, scmPipeline } from '../stories/repositories';
import { accessTo, type Api, bodyOf } from '../support/api';
import { freestyle, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins } from './real-jenkins';

const register = async (api: Api, name: string, jenkins: RealJenkins, rest = {}) =>
  bodyOf(await api.put(`/controllers/${name}`, { ...accessTo(jenkins), ...rest }));

async function fleet() {
  const [api, jenkins] = await Promise.all([startScheduler(), RealJenkins.start({ executors: 4 })]);
  await register(api, 'one', jenkins);
  return { api, jenkins };
}

const LESSER_USER = `
import hudson.model.Item
def jenkins = jenkins.model.Jenkins.get()
def strategy = new hudson.security.GlobalMatrixAuthorizationStrategy()
strategy.add(Jenkins.ADMINISTER, 'admin')
[Jenkins.READ, Item.READ, Item.CREATE, Item.CONFIGURE, Item.BUILD, Item.CANCEL, Item.DELETE].each { strategy.add(it, 'lesser') }
jenkins.authorizationStrategy = strategy
def user = jenkins.securityRealm.createAccount('lesser', UUID.randomUUID().toString())
print user.getProperty(ApiTokenProperty).tokenStore.generateNewToken('tests').plainValue`;

const library = (name: string, retriever: string) => `
import org.jenkinsci.plugins.workflow.libs.*
def libraries = GlobalLibraries.get()
libraries.libraries = libraries.libraries + new LibraryConfiguration('${name}', ${retriever})`;

describe('on a real Jenkins', () => {
  it('inputs go to their submitters, and to the input that was shown', async () => {
    const { api, jenkins } = await fleet();
    for (const expectStory of Object.values(INPUT_STORIES)) await expectStory(api);

    const apiToken = await jenkins.script(`import jenkins.security.ApiTokenProperty${LESSER_USER}`);
    await register(api, 'one', jenkins, { username: 'lesser', apiToken });
    await expectMissingPermissionNamed(api);
  });

  it("builds record their parameters, and no password is in a run's build.xml", async () => {
    const { api, jenkins } = await fleet();
    for (const expectStory of Object.values(PARAMETER_STORIES)) await expectStory(api, realRepository, jenkins);
    const records = (await readdir(join(jenkins.home, 'jobs'), { recursive: true })).filter((it) =>
      it.endsWith('build.xml'),
    );
    expect(records).toEqual(expect.arrayContaining(['secret/builds/1/build.xml', 'computed/builds/1/build.xml']));
    for (const path of records)
      expect([path, (await readFile(join(jenkins.home, 'jobs', path), 'utf8')).includes(PASSWORD)]).toEqual([
        path,
        false,
      ]);
  });

  it("a build's commit is never that of a library", async () => {
    const { api, jenkins } = await fleet();
    await expectOwnCommit(api, realRepository);

    const [own, shared] = [await realRepository(), await realRepository()];
    shared.push({ 'vars/greet.groovy': "def call() { echo '=hello' }" });
    const retrievers = {
      modern: `new SCMSourceRetriever(new jenkins.plugins.git.GitSCMSource('${shared.url}').with { it.traits = [new jenkins.plugins.git.traits.BranchDiscoveryTrait()]; it })`,
      legacy: `new SCMRetriever(new hudson.plugins.git.GitSCM('${shared.url}').with { it.branches[0].name = '*/main'; it })`,
    };
    for (const [name, retriever] of Object.entries(retrievers)) {
      expect(await jenkins.script(`${library(name, retriever)}\nprint 'set'`)).toBe('set');
      const start = `@Library('${name}@main') _\ngreet()\n`;
      const commit = own.push({ Jenkinsfile: `${start}node { checkout scm }` });
      const jobs = {
        full: scmPipeline(own.url, { lightweight: false }),
        lightweight: scmPipeline(own.url),
        inline: pipeline(`${start}def url = '${own.url}'\nnode { git(url: url, branch: 'main') }`),
      };
      for (const [kind, xml] of Object.entries(jobs)) {
        await api.saveJob(`${name}-${kind}`, xml, { onLoss: 'never' });
        const build = await api.run(`${name}-${kind}`);
        expect(saidIn(await api.log(build))).toEqual(['hello']);
        expect(build).toMatchObject({ job: `${name}-${kind}`, attempts: [{ commit, repository: own.url }] });
      }
    }
  });

  it('a Jenkinsfile is found though the job checks out into a folder, or only some paths', async () => {
    const [{ api }, { url, push }] = await Promise.all([fleet(), realRepository()]);
    push({
      'src/main.c': '',
      Jenkinsfile: `properties([parameters([string(name: 'TO')])])\necho "=\${params.TO}"`,
    });
    const builds = [];
    for (const [name, extensions] of Object.entries({ folder: INTO_FOLDER, sparse: ONLY_SOURCES })) {
      await api.saveJob(name, scmPipeline(url, { extensions }));
      builds.push(await api.run(name, { parameters: { TO: name } }));
    }
    expect(builds.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    for (const build of builds) expect(saidIn(await api.log(build))).toEqual([build.job]);
  });

  it('a rerun builds the commit of its first attempt, and a job made through /jenkins has none', async () => {
    const [{ api, jenkins }, second] = await Promise.all([fleet(), RealJenkins.start({ executors: 4 })]);
    await remoteOf(api).postXml('/createItem?name=deploy', freestyle('sleep 120')).expect(200);
    const deploy = await api.running(await api.submit('deploy'));
    await expectRerunsOfFirstCommit(api, realRepository, () =>
      Promise.all([jenkins.kill(), register(api, 'two', second)]),
    );

    await api.reaches(deploy, { status: 'running', waiting: { reason: 'fate_unknown' } });
    await jenkins.boot();
    expect(await api.ended(deploy)).toMatchObject({ status: 'lost', attempts: [{ controller: 'one' }] });
  });
});
