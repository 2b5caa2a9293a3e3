import { startProxy } from '../../rig/proxy.mjs';
import { JenkinsClient } from '../../src/jenkins/client/jenkins-client';
import {
  AWKWARD_LOG,
  expectBuildsBehindOwn404Page,
  expectCrashIsNoFailure,
  expectJobsAsLoaded,
  expectPlainLogFollowed,
  expectScriptedDiscarderLearned,
  expectToldApart,
} from '../stories/versions';
import { accessTo, bodyOf } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

/** Gives each story a scheduler of its own. */
async function tell(story: (api, jenkins: RealJenkins) => Promise<void>, jenkins: RealJenkins) {
  const api = await startScheduler();
  await story(api, jenkins);
  await api.stop();
  await jenkins.script('Jenkins.get().items*.delete()');
}

async function identityWithoutCookies(jenkins: RealJenkins) {
  const proxy = await startProxy(jenkins.url, { after: (_, __, answer) => delete answer.headers['set-cookie'] });
  const client = new JenkinsClient({ url: proxy.url, username: 'admin', secret: jenkins.token, caCertificate: null });
  onCleanup(() => (client.close(), proxy.close()));
  return client.identity.of((await client.controller.queue()).session);
}

it('runs jobs as Jenkins loaded them, works behind a 404 page, and follows logs in plain form', async () => {
  const jenkins = await RealJenkins.start();
  await tell(expectJobsAsLoaded, jenkins);
  await tell(expectScriptedDiscarderLearned, jenkins);
  await tell(expectBuildsBehindOwn404Page, jenkins);
  await tell(expectPlainLogFollowed, jenkins);
  const script = AWKWARD_LOG.replaceAll('\\', '\\\\');
  await tell((api) => expectPlainLogFollowed(api, jenkins, pipeline(`node { sh '''${script}''' }`)), jenkins);
  expect(await slowly(() => identityWithoutCookies(jenkins))).toMatch(/^key:\w{64}$/);
});

/** Catches `stop` and `term`. An older Jenkins frees the executor of a killed run only minutes later. */
const UNSTOPPABLE = pipeline("node { while (true) { try { echo 'holding'; sleep 600 } catch (ignored) { } } }");

it('takes a crash for no failure, and counts the executor of a killed Pipeline for as long as Jenkins does', async () => {
  const [api, jenkins] = await Promise.all([startScheduler({ JSCHED_STOP_GRACE_MS: '1000' }), RealJenkins.start()]);
  bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
  await expectCrashIsNoFailure(api, jenkins, () => jenkins.kill().then(() => jenkins.boot()));

  await api.saveJob('stubborn', UNSTOPPABLE);
  const build = await api.submit('stubborn');
  await slowly(async () => (await api.log(build)).includes('holding'));
  expect(await api.cancel(build)).toMatchObject({ status: 'aborted' });
  expect(await api.log(build)).toContain('Hard kill!');
  const loadsAgree = () =>
    slowly(async () => {
      const { computer } = await jenkins.json('/computer', 'computer[executors[idle]]');
      const busy = computer[0].executors.filter(({ idle }) => !idle).length;
      return (await api.read('/controllers/one')).otherLoad === busy;
    });
  await loadsAgree();
  await jenkins.send('/job/stubborn/doDelete', { method: 'POST' });
  await api.saveJob('next', pipeline('node { }'));
  expect(await api.run('next')).toMatchObject({ status: 'succeeded' });
  await loadsAgree();
});

/** Jenkins derives its session from the millisecond of its start, which a test can't choose. */
const SAME_SESSION = "jenkins.model.Jenkins.SESSION_HASH = '0123abcd'";
const WITHOUT_ADMINISTER = `
def strategy = new hudson.security.GlobalMatrixAuthorizationStrategy()
[Jenkins.READ, Item.READ, Item.CREATE, Item.CONFIGURE, Item.BUILD, Item.CANCEL, Item.DELETE].each { strategy.add(it, 'admin') }
Jenkins.get().authorizationStrategy = strategy`;

it('tells apart two Jenkins with one session, as a user without Overall/Administer', async () => {
  const twins = await Promise.all([RealJenkins.start(), RealJenkins.start()]);
  for (const jenkins of twins) {
    await jenkins.script(`${SAME_SESSION};${WITHOUT_ADMINISTER}`);
    expect((await jenkins.send('/api/json')).headers.get('x-jenkins-session')).toBe('0123abcd');
    expect((await jenkins.send('/scriptText', { method: 'POST' })).status).toBe(403);
  }
  await expectToldApart(await startScheduler(), twins, twins[0].url.replace('127.0.0.1', 'localhost'));
});
