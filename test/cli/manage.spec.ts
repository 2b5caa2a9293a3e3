import { Webhook } from 'standardwebhooks';
import { startJenkins } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { Cli } from './jsched';

async function setup(settings = {}) {
  const api = await startScheduler(settings);
  return { api, cli: await Cli.of(api) };
}

describe('jsched', () => {
  it('registers, changes, drains and removes a controller', async () => {
    const [{ api, cli }, jenkins] = await Promise.all([setup(), startJenkins()]);
    const register = `controllers register 北京-1 ${jenkins.url} -u admin --token-env T --tool go=1.20 --tool jdk=8,17`;
    expect(await cli.with({ T: jenkins.token }).text(register)).toContain('registered and up');
    expect((await cli.json('controllers register 北京-1 --label docker,linux')).capabilities).toEqual({
      labels: ['docker', 'linux'],
      languages: [],
      tools: { go: ['1.20'], jdk: ['17', '8'] },
    });
    await cli.text('controllers drain 北京-1');
    const [list, one] = await Promise.all([cli.text('controllers list'), cli.text('controllers get 北京-1')]);
    expect(list).toMatch(/^NAME {4}STATE .*\n北京-1 {2}up,drained /);
    expect(one).toMatch(/Tools +go 1.20, jdk 17\/8/);
    expect(await cli.json('controllers resume 北京-1')).toMatchObject({ drained: false });
    await cli.text('controllers remove 北京-1');
    expect((await api.read('/controllers')).items).toEqual([]);
  });

  it("saves a job's versions, and keeps the settings that no flag names", async () => {
    const { api, cli } = await setup();
    await cli.write({
      'one.xml': `\ufeff${freestyle('echo 一\necho done').replace('\n', '\r\n')}`,
      'two.xml': freestyle('echo 二\necho done'),
      'broken.xml': '\n\n<project>\n<builders a=></builders>\n</project>',
    });
    await cli.text('jobs save team/app one.xml --on-loss never --tool jdk=17');
    expect(await cli.text('jobs save team/app two.xml --dry-run')).toMatch(/^~ job team\/app[^]*-.*一\n +\+.*二/);
    expect(await cli.json('jobs save team/app two.xml --labels docker')).toMatchObject({
      version: 2,
      onLoss: 'never',
      requires: { labels: 'docker', tools: { jdk: '17' } },
    });
    await Promise.all([
      cli.expectFailure('jobs save team/app broken.xml', 2, 'broken.xml:4: the file is not well-formed'),
      expect(cli.text('jobs diff team/app')).resolves.toMatch(/^\+.*echo 二$/m),
      expect(cli.text('jobs versions team/app')).resolves.toMatch(/\n2 .*docker, jdk 17\n1 /),
      expect(cli.text('jobs get team/app 1 --xml')).resolves.toBe(freestyle('echo 一\necho done')),
    ]);
    expect(await cli.text('jobs rollback team/app 1')).toContain('version 3');
    await cli.text('jobs rename team/app app');
    await cli.text('jobs disable app');
    expect(await cli.text('jobs get app')).toMatch(/Disabled +yes/);
    expect(await cli.json('jobs enable app')).toMatchObject({ disabled: false });
    await cli.text('jobs delete app');
    await api.get('/jobs/app').expect(404);
  });

  it('makes a tenant and its token, and audits that', async () => {
    const { cli } = await setup();
    await cli.text('tenants save payments --description', '支付\u001b[2J\u009b');
    const token = (await cli.text('--tenant payments tokens create ci --role viewer --expires-in 1d')).trim();
    const viewer = cli.with({ JSCHED_TOKEN: token });
    await Promise.all([
      expect(cli.text('tenants list')).resolves.toContain('支付\\u001b[2J\\u009b\n'),
      expect(viewer.text('whoami')).resolves.toMatch(/payments\/ci[^]*viewer/),
      viewer.expectFailure('tokens list', 4, 'an admin token'),
    ]);
    await cli.text('tokens revoke 1 --tenant payments');
    await Promise.all([
      viewer.expectFailure('whoami', 4, 'revoked'),
      expect(cli.text('tokens list --tenant payments')).resolves.toMatch(/\n1 +ci +viewer +revoked/),
      expect(cli.text('audit --action tenant.save --tenant payments')).resolves.toMatch(
        /JSCHED_ADMIN_TOKEN .* tenant.save +payments/,
      ),
    ]);
  });

  it('subscribes a webhook, rotates its secret and resends a delivery', async () => {
    const [{ api, cli }, receiver] = await Promise.all([setup(), startReceiver()]);
    await api.addController('one');
    await api.saveJob('job', freestyle('true'));
    const verified = async (index: number, secret: string) => {
      const { text, headers } = await until(() => receiver.messages[index]);
      return new Webhook(secret.trim()).verify(text, headers as Record<string, string>);
    };
    const first = await cli.text(`webhooks save chat ${receiver.url} --events build.succeeded`);
    await api.run('job');
    expect(await verified(0, first)).toMatchObject({ type: 'build.succeeded' });

    const second = await cli.text('webhooks rotate chat --overlap 0');
    const { items } = await cli.json('webhooks deliveries --webhook chat');
    await cli.text(`webhooks resend ${items[0].id}`);
    expect(await verified(1, second)).toMatchObject({ type: 'build.succeeded' });
    await expect(verified(1, first)).rejects.toThrow('No matching signature');
    expect(await cli.text('webhooks rotate-callback-secret')).toMatch(/^whsec_\S+\n$/);
  });

  it('tries the alert channels, and fails if one does', async () => {
    const receiver = await startReceiver();
    const { cli } = await setup({ JSCHED_ALERT_SLACK_URL: receiver.url });
    receiver.answer = (response) => response.end('ok');
    expect(await cli.text('alerts test')).toMatch(/slack +sent/);
    receiver.answer = (response) => response.writeHead(500).end();
    expect(await cli.run('alerts test Slack')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/slack +failed/),
    });
    expect(await cli.json('alerts list --state open')).toEqual({ items: [], nextCursor: null });
  });

  it('reads a list of several pages', async () => {
    const { api, cli } = await setup();
    await api.saveJob('job', freestyle('true'));
    for (let batch = 0; batch < 11; batch++) await Promise.all(Array.from({ length: 91 }, () => api.submit('job')));
    const rows = (await cli.text('builds list --all')).trimEnd().split('\n').slice(1);
    expect(new Set(rows.map((row) => parseInt(row))).size).toBe(1001);
    expect(new Set(rows.map((row) => row.indexOf('queued'))).size).toBe(1);
  });

  it('names the cause of a failure, and exits with its code', async () => {
    const { api, cli } = await setup();
    await Promise.all([
      cli.expectFailure('jobs lisst', 2, 'It has: list, get'),
      cli.expectFailure('jobs get a b c', 2, 'too many arguments'),
      cli.expectFailure('build job -p WHO', 2, 'NAME=VALUE'),
      cli.expectFailure('build nothing', 3, 'nothing'),
      cli.with({ JSCHED_TOKEN: '' }).expectFailure('whoami', 4, 'JSCHED_TOKEN is not set'),
      expect(cli.text('builds list --help')).resolves.toMatch(/--json[^]*Examples:\n {2}jsched builds list/),
    ]);
    await api.stop();
    await cli.expectFailure('build job --retry-for 0', 6, 'try again with --idempotency-key');
  });
});
