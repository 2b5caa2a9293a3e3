import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groovyFile } from '../../src/jenkins/client/groovy-files';
import { JenkinsClient } from '../../src/jenkins/client/jenkins-client';
import { CREDENTIALS_TAG } from '../../src/jenkins/job-xml/parameter-definitions';
import { Installation } from '../../src/platform/database/installation';
import { realRepository } from '../stories/repositories';
import { accessTo, Api, bodyOf } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle, git, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

const CREDENTIALS = `
import com.cloudbees.plugins.credentials.*
for (id in ['usual', 'other'])
  SystemCredentialsProvider.instance.credentials << new org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl(CredentialsScope.GLOBAL, id, '', hudson.util.Secret.fromString('is-' + id))
jenkins.model.Jenkins.get().createProject(com.cloudbees.hudson.plugins.folder.Folder, 'team')
print 'made'`;

const LESSER_USER = `
import hudson.model.Item
import jenkins.security.ApiTokenProperty
def jenkins = jenkins.model.Jenkins.get()
def strategy = new hudson.security.ProjectMatrixAuthorizationStrategy()
strategy.add(Jenkins.ADMINISTER, 'admin')
[Jenkins.READ, Item.READ, Item.CREATE, Item.CONFIGURE, Item.BUILD, Item.CANCEL, Item.DELETE].each { strategy.add(it, 'lesser') }
jenkins.authorizationStrategy = strategy
print jenkins.securityRealm.createAccount('lesser', UUID.randomUUID().toString()).getProperty(ApiTokenProperty).tokenStore.generateNewToken('tests').plainValue`;

const PARAMETER = `<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>
  <${CREDENTIALS_TAG}><name>KEY</name><defaultValue>usual</defaultValue></${CREDENTIALS_TAG}>
</parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>`;
const BINDING = `<buildWrappers><org.jenkinsci.plugins.credentialsbinding.impl.SecretBuildWrapper><bindings>
  <org.jenkinsci.plugins.credentialsbinding.impl.StringBinding><credentialsId>\${KEY}</credentialsId><variable>S</variable></org.jenkinsci.plugins.credentialsbinding.impl.StringBinding>
</bindings></org.jenkinsci.plugins.credentialsbinding.impl.SecretBuildWrapper></buildWrappers>`;
const SAY = 'set +x; echo "used ${S#is-}"';
const USE = `node { withCredentials([string(credentialsId: 'KEY', variable: 'S')]) { sh '${SAY}' } }`;
const DECLARE = `properties([parameters([credentials(name: 'KEY', defaultValue: 'usual', description: '', credentialType: '', required: false)])])`;

/** The credentials that a build used, or else its status. */
async function used(api: Api, job: string, parameters = {}) {
  const { id } = await api.submit(job, { parameters });
  const { status } = await slowly(() => api.ended({ id }));
  return /^used (\w+)/m.exec(await api.log({ id }))?.[1] ?? status;
}

describe('on a real Jenkins', () => {
  it("an admin chooses a build's credentials, and a submitter only the default", async () => {
    const [api, jenkins] = await Promise.all([startScheduler(), RealJenkins.start()]);
    expect(await jenkins.script(CREDENTIALS)).toBe('made');
    bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
    const { token } = bodyOf(await api.post('/tokens', { name: 'lesser', role: 'submitter' }), 201);
    const submitter = new Api(api.url, token);
    await api.saveJob('freestyle', freestyle(SAY, PARAMETER + BINDING));
    await api.saveJob('pipeline', pipeline(USE, PARAMETER));
    const other = { KEY: 'other' };
    for (const job of ['freestyle', 'pipeline']) {
      const outcomes = [await used(api, job, other), await used(submitter, job, other), await used(submitter, job)];
      expect([job, ...outcomes]).toEqual([job, 'other', 'failed', 'usual']);
    }

    await api.saveJob('scripted', pipeline(`${DECLARE}\n${USE}`));
    await used(api, 'scripted');
    expect([await used(api, 'scripted', other), await used(api, 'scripted')]).toEqual(['other', 'usual']);
    const onFreshCopy = async (by: Api, parameters?: object) => {
      await jenkins.send('/job/scripted/doDelete', { method: 'POST' });
      return used(by, 'scripted', parameters);
    };
    expect(await onFreshCopy(api, other)).toBe('other');
    expect(await onFreshCopy(submitter)).toBe('usual');
    expect(await onFreshCopy(submitter, { KEY: 'usual' })).toBe('usual');
    expect(await onFreshCopy(submitter, other)).toBe('failed');

    // As with a credentials plugin that lacks the newer method.
    const survey = groovyFile('survey').replaceAll('lookupCredentialsInItemGroup', 'missing');
    const ids = await jenkins.script(`void answer(found) { print found.credentials[''].sort() }\n${survey}`);
    expect(ids).toBe('[other, usual]');
  });

  it('a warm-up follows its workspacesDir, and a job that inherits no permissions can be cancelled', async () => {
    const [api, jenkins, disk, repository] = await Promise.all([
      startScheduler(),
      RealJenkins.start(),
      temporaryFolder(),
      realRepository(),
    ]);
    const move = `def field = Jenkins.getDeclaredField('workspaceDir')
      field.accessible = true
      field.set(Jenkins.get(), '${disk}/\${ITEM_FULL_NAME}/ws')
      print Jenkins.get().rawWorkspaceDir`;
    expect(await jenkins.script(move)).toBe(`${disk}/\${ITEM_FULL_NAME}/ws`);
    bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
    repository.push({ README: 'text' });
    await api.saveJob('app', freestyle('true', git(repository.url, '*/main')), { warmUp: 1 });
    await slowly(() => existsSync(join(disk, 'app/ws/README')));

    const client = new JenkinsClient({
      url: jenkins.url,
      username: 'admin',
      secret: jenkins.token,
      caCertificate: null,
    });
    onCleanup(() => client.close());
    const owners = async () =>
      (await client.scripts.listCopies({ installationId: api.app.get(Installation).id, keepMs: null }))
        .filter(({ hasWorkspace }) => hasWorkspace)
        .map(({ name }) => name);
    expect(await owners()).toEqual([expect.stringMatching(/^jsched-warm-up-/)]);
    expect(await used(api, 'app')).toBe('succeeded');
    expect(await owners()).toEqual(['app']);

    const apiToken = await jenkins.script(LESSER_USER);
    bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), username: 'lesser', apiToken }));
    const closed = `<properties><hudson.security.AuthorizationMatrixProperty>
      <inheritanceStrategy class="org.jenkinsci.plugins.matrixauth.inheritance.NonInheritingStrategy"/>
      <permission>USER:hudson.model.Item.Read:someone</permission>
    </hudson.security.AuthorizationMatrixProperty></properties>`;
    await api.saveJob('closed', freestyle('sleep 600', closed));
    const build = await api.running(await api.submit('closed'));
    expect(await api.cancel(build)).toMatchObject({ status: 'aborted' });
    expect(await (await jenkins.send('/job/closed/config.xml')).text()).toContain('NonInheritingStrategy');
  });
});
