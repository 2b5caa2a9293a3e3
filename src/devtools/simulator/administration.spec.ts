import { startJenkins } from '../../../test/support/api';
import { byHand, readOn } from '../../../test/support/by-hand';
import { temporaryFolder } from '../../../test/support/cleanup';
import { freestyle } from '../../../test/support/job-xml';
import { until } from '../../../test/support/until';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { pluginFile, type SimulatorOptions } from './';

async function start(options: SimulatorOptions = {}) {
  const jenkins = await startJenkins(options);
  const client = new JenkinsClient({ url: jenkins.url, username: 'admin', secret: jenkins.token, caCertificate: null });
  const settled = () =>
    until(async () => {
      const center = JSON.parse(await readOn(jenkins, '/updateCenter/api/json?tree=*,jobs[*,status[type]]'));
      const jobs = center.jobs.filter(({ status }) => status);
      const ends = jobs.map(({ name, status, errorMessage }) => [name, status.type, errorMessage]);
      return !/Pending|Installing/.test(String(ends)) && { ends, restart: center.restartRequiredForCompletion };
    });
  return { jenkins, client, settled };
}

it('loads a new plugin at once, and an upgrade or one that lacked another at the next start', async () => {
  const options = { home: await temporaryFolder(), plugins: ['old'], pluginVersions: { old: '1' } };
  const { jenkins, client, settled } = await start(options);
  const files = { top: { version: '1', dependencies: { old: '2' } }, old: { version: '2' }, fresh: { version: '1' } };
  for (const [name, release] of Object.entries(files))
    await client.plugins.upload(name, Buffer.from(pluginFile(name, release)));
  expect(await settled()).toEqual({
    ends: [
      ['top', 'Failure', 'Failed to dynamically deploy this plugin'],
      ['old', 'SuccessButRequiresRestart', null],
      ['fresh', 'Success', null],
    ],
    restart: true,
  });
  expect(await client.controller.plugins()).toEqual({ old: '1', fresh: '1' });
  await jenkins.crash();
  const next = await start(options);
  expect(await next.client.controller.plugins()).toEqual({ old: '2', fresh: '1', top: '1' });
  expect(await next.settled()).toEqual({ ends: [], restart: false });
});

it('learns of an offer only when it checks', async () => {
  const { jenkins, client } = await start({ updateCenter: { lint: { version: '1' } } });
  jenkins.configure({ updateCenter: { lint: { version: '2' } } });
  expect(await client.plugins.offered('lint')).toMatchObject({ version: '1' });
  await client.plugins.refresh();
  expect([await client.plugins.offered('lint'), await client.plugins.offered('no')]).toMatchObject([
    { version: '2' },
    null,
  ]);
});

it('has less free space for each file, by the script and by the monitor', async () => {
  const { jenkins, client } = await start({ disk: { total: 2e6, free: 0 } });
  jenkins.setFreeSpace(1e6);
  expect((await client.scripts.readInventory()).disk).toEqual({ free: 1e6, total: 2e6 });
  await byHand(jenkins, '/createItem?name=app', freestyle('yes | head -c 100000 > out'));
  await byHand(jenkins, '/job/app/build?delay=0sec');
  await until(() => jenkins.executions[0]?.result);
  const { disk } = await client.scripts.readInventory();
  expect([Math.ceil(disk.free / 10_000), await client.controller.diskSpace()]).toEqual([90, disk]);
});

it.each(['println 1', "// Jenkins Scheduler: other\n['e30=']", "// Jenkins Scheduler: remove\n['AAAA']"])(
  'fails the script %j with a 200',
  async (script) => {
    const { url, token } = await startJenkins();
    const headers = { authorization: `Basic ${btoa(`admin:${token}`)}` };
    const answer = await fetch(`${url}/scriptText`, { method: 'POST', headers, body: new URLSearchParams({ script }) });
    expect([answer.status, await answer.text()]).toEqual([200, expect.stringContaining('does not understand')]);
  },
);
