import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { Cli } from '../cli/jsched';
import { jenkinsUser, timer } from '../import/setup';
import { alerted, NEVER, standbyIs } from '../restore/helpers';
import { bodyOf } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { AT_ONCE, freestyle, sleeper } from '../support/job-xml';
import { ADMIN_TOKEN } from '../support/scheduler';
import { serve } from '../support/served';
import { RealJenkins, slowly } from './real-jenkins';

const TOKEN = `11${'ab'.repeat(16)}`;
const LONG = { parameters: { T: 900 } };

/** A user who may do only what builds need. */
const LESSER_USER = `
import hudson.model.Item
import hudson.security.*
import jenkins.model.Jenkins
def user = Jenkins.get().securityRealm.createAccount('builder', UUID.randomUUID().toString())
user.getProperty(jenkins.security.ApiTokenProperty).addFixedNewToken('tests', '${TOKEN}')
user.description = 'Ask ops.'
user.save()
class BuildsOnly extends AuthorizationStrategy {
  ACL getRootACL() {
    def granted = [Jenkins.READ, Item.READ, Item.DISCOVER, Item.CREATE, Item.CONFIGURE, Item.EXTENDED_READ, Item.BUILD, Item.CANCEL, Item.DELETE]
    ACL.lambda2 { who, permission -> who.name in ['admin', 'SYSTEM'] || who.name == 'builder' && permission in granted }
  }
  Collection<String> getGroups() { [] }
}
// Jenkins would refuse to save a class of a script, so this can't be an init script either.
Jenkins.getDeclaredField('authorizationStrategy').with { accessible = true; set(Jenkins.get(), new BuildsOnly()) }
`;

async function addLesserUser(jenkins: RealJenkins) {
  expect(await jenkins.script(LESSER_USER)).toBe('');
  const headers = { authorization: `Basic ${btoa(`builder:${TOKEN}`)}` };
  expect((await jenkins.send('/script', { headers })).status).toBe(403);
}

async function installationIn(folder: string) {
  const environment = { JSCHED_DATA_DIR: folder, JSCHED_ADMIN_TOKEN: ADMIN_TOKEN, PORT: '0', PATH: process.env.PATH };
  const start = async () => {
    const served = await serve(environment);
    onCleanup(served.stop);
    return served;
  };
  return { start, cli: (await Cli.of({ url: '', token: '' })).with(environment) };
}

it('keeps copies on standby, and brings a restored database back, with a user who is no administrator', async () => {
  const jenkins = await RealJenkins.start({
    plugins: false,
    executors: 4,
  });
  await addLesserUser(jenkins);
  const results = async () => (await jenkins.json('/job/deploy', 'builds[result]')).builds.map(({ result }) => result);
  const [home, dumped, copied, restored] = await Promise.all([1, 2, 3, 4].map(() => temporaryFolder()));
  const original = await installationIn(home);
  const first = await original.start();
  bodyOf(await first.put('/controllers/one', { url: jenkins.url, username: 'builder', apiToken: TOKEN }));
  await first.saveJob('deploy', sleeper(), NEVER);
  expect(await first.run('deploy', AT_ONCE)).toMatchObject({ status: 'succeeded' });
  const dump = join(home, 'backup.sql');
  await original.cli.text('database dump', dump);
  await first.stop();
  await cp(home, copied, { recursive: true });
  const production = await original.start();
  const fromDump = async (folder: string) => {
    await cp(join(home, 'secret-key'), join(folder, 'secret-key'));
    const { cli, start } = await installationIn(folder);
    await cli.text('database load', dump);
    return start();
  };

  const copies = [await fromDump(dumped), await (await installationIn(copied)).start()];
  for (const copy of copies) {
    const waiting = await copy.submit('deploy', AT_ONCE);
    await standbyIs(copy, 'copy', 60_000);
    await copy.waitsFor(waiting, 'standby');
  }
  const build = await production.running(await production.submit('deploy', LONG));
  const since = Date.now();
  for (const copy of copies)
    await slowly(async () => Date.parse((await copy.read('/standby')).otherSeenAt) > since + 5000);
  await production.running(build);
  expect(await results()).toEqual([null, 'SUCCESS']);
  expect((await jenkins.json('/user/builder', 'description')).description).toMatch(
    /^Ask ops\.\n\[Jenkins Scheduler .*\]$/,
  );
  await Promise.all([production, ...copies].map(({ stop }) => stop()));

  const api = await fromDump(restored);
  const began = performance.now();
  await standbyIs(api, null, 120_000);
  const tookMs = performance.now() - began;
  expect([tookMs > 40_000, tookMs < 55_000]).toEqual([true, true]);
  expect(await api.run('deploy', AT_ONCE)).toMatchObject({ status: 'succeeded' });
  await alerted(api, 'executions.unknown', { state: 'open', detail: expect.stringContaining('deploy #2') });
  expect(await results()).toEqual(['SUCCESS', null, 'SUCCESS']);
  await jenkins.send('/job/deploy/2/stop', { method: 'POST' });
  await alerted(api, 'executions.unknown', { state: 'closed' });
});

it("learns a source's time zone from an administrator, and asks a lesser user for it", async () => {
  const jenkins = await RealJenkins.start({
    plugins: false,
    environment: { TZ: 'Asia/Shanghai' },
  });
  await addLesserUser(jenkins);
  const source = jenkinsUser(jenkins);
  await source.create({ nightly: freestyle('true', timer('@daily')) });
  const api = await (await installationIn(await temporaryFolder())).start();
  await api.addController('one');
  const cli = (await Cli.of(api)).with(source.environment);
  await cli.with({ JENKINS_USER: 'builder', JENKINS_TOKEN: TOKEN }).expectFailure('cutover nightly', 5, '--time-zone');
  await cli.text('cutover nightly');
  const own = await jenkins.script(
    "print new hudson.scheduler.CronTab('@daily', hudson.scheduler.Hash.from('nightly')).ceil(System.currentTimeMillis()).timeInMillis",
  );
  const { timeZone, nextTicks } = await api.read('/jobs/nightly/triggers');
  expect([timeZone, Math.floor(Date.parse(nextTicks[0]) / 60_000)]).toEqual([
    'Asia/Shanghai',
    Math.floor(Number(own) / 60_000),
  ]);
});
