import { hookScript } from '../../src/jenkins/client/groovy-files';
import { codesOf } from '../doctor/helpers';
import { has } from '../maintenance/helpers';
import { Api, bodyOf } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

/** The hook takes its address from the command line's port and the way to the scheduler. */
const hooked = (url: string, token: string, name: string) =>
  RealJenkins.start({
    plugins: false,
    initScripts: {
      'jsched.groovy': hookScript({ JSCHED_URL: url, JSCHED_ENROLMENT_TOKEN: token, JSCHED_CONTROLLER_NAME: name }),
    },
  });

const says = (jenkins: RealJenkins, text: string, from = 0) => slowly(() => jenkins.printed.includes(text, from));
const ran = async (api: Api, build: { id: number }) =>
  slowly(async () => {
    const read = await api.read(`/builds/${build.id}`);
    return read.finishedAt && read;
  });

it('lets nothing that a build reads on its controller bring in another Jenkins, or move its name', async () => {
  const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '5000' });
  const { token } = await api.as('default', 'enrolment');
  expect(await codesOf('trust', api.environment)).toEqual(['warning unused_admissions']);
  const one = await hooked(api.url, token, 'one');
  await says(one, 'registered as one');
  expect(await codesOf('trust', api.environment)).toEqual(['ok']);

  const reading = 'cat "$JENKINS_HOME/init.groovy.d/jsched.groovy" "$JENKINS_HOME/secrets/jsched-hook.properties"';
  await api.saveJob('read', freestyle(reading));
  const log = await api.log(await ran(api, await api.submit('read')));
  const [stolen, key] = [/jst_[\w-]{43}/.exec(log)[0], /^key=(.+)$/m.exec(log)[1]];
  expect(stolen).toBe(token);

  const rogue = await hooked(api.url, stolen, 'rogue');
  await says(rogue, "registered as rogue. It awaits an operator's approval");
  const alerts = async () => (await api.read('/alerts?state=open&kind=controller.unapproved')).items;
  await slowly(async () => (await alerts()).length > 0);
  expect(await alerts()).toMatchObject([{ title: has('"rogue"'), detail: has(rogue.url) }]);
  expect(await codesOf('trust', api.environment)).toEqual(['warning awaiting_approval']);

  const [shop, bank] = [await api.as('shop', 'admin'), await api.as('bank', 'admin', { shared: false })];
  await Promise.all([shop.saveJob('till', freestyle('true')), bank.saveJob('vault', freestyle('true'))]);
  await bank.waitsFor(await bank.submit('vault'), 'other_tenants');
  await one.kill();
  await slowly(async () => (await api.read('/controllers/one')).state === 'down');
  const build = await shop.waitsFor(await shop.submit('till'), 'drained');

  await api.delete('/controllers/rogue').expect(204);
  const theft = {
    name: 'one',
    key,
    url: rogue.url,
    username: 'admin',
    apiToken: rogue.token,
    session: 's',
    executors: 2,
  };
  expect((await new Api(api.url, stolen).post('/hook/enrol', theft).expect(403)).body.code).toBe('not_approved');
  expect(await api.read('/controllers/one')).toMatchObject({ url: one.url, proposedUrl: rogue.url });

  const from = one.printed.length;
  await one.boot();
  await says(one, 'registered as one', from);
  expect(await ran(shop, build)).toMatchObject({ status: 'succeeded', attempts: [{ controller: 'one' }] });
  expect(await api.read('/controllers/one')).toMatchObject({ approved: true, proposedUrl: null });
  expect((await rogue.json('', 'jobs[name]')).jobs).toEqual([]);
  expect((await one.json('', 'jobs[name]')).jobs.map(({ name }) => name)).toEqual(['read', 'till']);

  // The same home at another address is a move that an operator wants.
  await rogue.kill();
  const url = one.url.replace('127.0.0.1', 'localhost');
  await one.script(`jenkins.model.JenkinsLocationConfiguration.get().url = '${url}'`);
  await one.kill();
  const again = one.printed.length;
  await one.boot();
  await says(one, 'until an operator approves', again);
  bodyOf(await api.post('/controllers/one/approve', { url }));
  expect(await ran(shop, await shop.submit('till'))).toMatchObject({ status: 'succeeded' });
  expect(await api.read('/controllers/one')).toMatchObject({ url, proposedUrl: null });
});
