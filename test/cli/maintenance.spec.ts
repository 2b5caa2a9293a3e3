import { DEFAULT_PLUGINS, pluginFile } from '../../src/devtools/simulator';
import { bodyOf } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { Cli } from './jsched';

const ARM = { capabilities: { labels: ['arm'] } };
const withLint = (version: string) => ({
  plugins: [...DEFAULT_PLUGINS, 'lint'],
  pluginVersions: { lint: version },
  updateCenter: { lint: { version: '2.0' }, broken: { version: '1.0', fails: 'download' as const } },
});

async function setup() {
  const api = await startScheduler();
  const controllers = async () => (await api.read('/controllers')).items;
  const startLongBuild = async () => {
    await api.saveJob('long', freestyle('sleep 600'));
    return api.running(await api.submit('long'));
  };
  return { api, cli: await Cli.of(api), controllers, startLongBuild };
}

describe('jsched controllers', () => {
  it('drains those with a label, waits for their builds, and resumes them', async () => {
    const { api, cli, controllers, startLongBuild } = await setup();
    await api.addController('a', ARM);
    const build = await startLongBuild();
    await api.addController('b', ARM);
    await api.addController('c');
    await Promise.all([
      expect(cli.text('controllers drain --labels arm --dry-run')).resolves.toMatch(/^a would be.*\nb would be.*\n$/),
      cli.expectFailure('controllers drain a typo', 3, 'no controller "typo"'),
      cli.expectFailure('controllers drain --labels=', 2, '--labels is empty'),
      cli.expectFailure('controllers remove a', 5, 'Add --drain'),
    ]);
    expect(await controllers()).toMatchObject(Array(3).fill({ drained: false }));

    await cli.expectFailure(
      'controllers drain --labels arm --deadline 1h --reason disks --timeout 0',
      7,
      '1 build on a',
    );
    const { printed, ended } = cli.start('controllers drain a --wait');
    await until(() => printed.stderr.includes('Waiting for 1 build on a'));
    const drain = { reason: 'disks', deadline: expect.any(String) };
    expect(await controllers()).toMatchObject([{ drain }, { drain }, { drain: null }]);
    await api.cancel(build);
    expect(await ended).toMatchObject({ code: 0, stdout: 'a is drained, and has no builds.\n' });
    expect((await cli.json('controllers resume --all')).items).toMatchObject([
      { name: 'a', drained: false },
      { name: 'b', drained: false },
    ]);
  });

  it('follows a removal through an outage, and ends with it when it is cancelled', async () => {
    const { api, cli, controllers, startLongBuild } = await setup();
    await api.addController('a', ARM);
    await startLongBuild();
    await api.addController('b');
    await cli.expectFailure('controllers restart a', 5, 'add --allow-gaps');

    const relay = await startRelay(api.url);
    relay.set('refusing');
    const { printed, ended } = cli.with({ JSCHED_URL: relay.url }).start('controllers remove a --drain --allow-gaps');
    for (const outages of [1, 2]) {
      relay.set('refusing');
      await until(() => printed.stderr.split('Trying again').length > outages);
      relay.set('open');
      await until(() => printed.stderr.includes('[0/1] a: draining (it waits for 1 build)'));
    }
    await cli.text('operations cancel 1');
    expect(await ended).toMatchObject({ code: 12, stdout: expect.stringContaining('ended as cancelled') });
    expect((await api.read('/operations')).items).toHaveLength(1);

    await cli.text('controllers remove a --drain --allow-gaps --deadline 0');
    expect(await controllers()).toMatchObject([{ name: 'b' }]);
  });

  it('lists what a clean-up would remove, with sizes, and then removes it', async () => {
    const { api, cli } = await setup();
    const jenkins = await api.addController('a');
    await api.saveJob('app', freestyle('yes | head -c 102400 > out'));
    await api.run('app');
    bodyOf(await api.put('/fleet', { cleanBelow: '99%' }));
    expect(await cli.text('controllers clean --all --dry-run')).toMatch(
      /\na +workspace +app +1 +100 KB +it was the least recently used\n\nThese would free 100 KB/,
    );
    expect(jenkins.workspaceFiles).toContain('app/out');
    expect(await cli.text('controllers clean a')).toContain('These freed 100 KB.');
    expect(jenkins.workspaceFiles).toEqual([]);
  });
});

describe('jsched plugins', () => {
  it('shows drift, and ends it from the update center and from a file', async () => {
    const { api, cli, controllers } = await setup();
    await api.addController('a', withLint('1.0'));
    await api.addController('b', withLint('2.0'));
    await cli.write({ 'ours.hpi': pluginFile('ours', { version: '0.3' }), 'page.hpi': '<html>' });
    await Promise.all([
      expect(cli.text('plugins list --drift')).resolves.toMatch(/^NAME.*\nlint +yes +- +2.0 \(b\), 1.0 \(a\)\n$/),
      expect(cli.text('plugins install lint --all --dry-run')).resolves.toMatch(/\na +install .*\nb +skip /),
      cli.expectFailure('plugins install lint@3 --all', 2, 'only as version 2.0'),
      cli.expectFailure('plugins install page.hpi --all', 2, 'page.hpi is not a whole .hpi'),
    ]);

    const rollout = await cli.run('plugins install lint@2.0 ours.hpi --controllers a,b --json');
    expect(rollout).toMatchObject({ code: 0, stderr: expect.stringMatching(/a: done[^]*\[2\/2\] b: done/) });
    expect(JSON.parse(rollout.stdout)).toMatchObject({ id: 1, status: 'succeeded' });
    expect(await controllers()).toMatchObject(Array(2).fill({ plugins: { lint: '2.0', ours: '0.3' } }));
    const [, digest] = /\n(\w{12}) +ours +0.3 /.exec(await cli.text('plugins files'));
    await cli.text(`plugins delete-file ${digest}`);
    expect((await api.read('/plugins/files')).items).toEqual([]);
  });

  it('leaves a rollout to go on, and exits with its failure when it is watched', async () => {
    const { api, cli } = await setup();
    for (const name of 'ab') await api.addController(name, withLint('1.0'));
    expect(await cli.text('plugins install broken --all --no-wait')).toContain('jsched operations watch 1');
    expect(await cli.run('operations watch 1')).toMatchObject({
      code: 10,
      stdout: expect.stringMatching(/ended as failed .*1 failed, 1 cancelled.* it failed on a/),
    });
    await Promise.all([
      expect(cli.text('operations list --status failed')).resolves.toMatch(/\n1 +install +failed +2\/2 .* a, b /),
      expect(cli.text('operations get 1')).resolves.toMatch(/Plugins +broken 1.0\n[^]*\na +failed .*\nb +cancelled /),
    ]);
  });
});
