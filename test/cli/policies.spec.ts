import { freestyle, git, parameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { Cli } from './jsched';

async function setup() {
  const api = await startScheduler();
  return { api, cli: await Cli.of(api) };
}

describe('a flag changes one setting and keeps the rest', () => {
  it('of the fleet', async () => {
    const { api, cli } = await setup();
    const defaults = await api.read('/scheduling');
    await cli.text('scheduling save --long-after Never --lock-share 7% --warm-up 2 --priority 0');
    expect(await cli.text('scheduling save --warm-up default --ageing 10m --dry-run')).toBe(
      '~ scheduling\n    warmUp: 2 -> 0\n    ageing: 300 -> 600\n',
    );
    expect(await cli.json('scheduling save --max-starting 3 --warm-up default')).toEqual({
      ...defaults,
      etag: expect.any(String),
      longAfter: 'never',
      lockShare: 0.07,
      priority: 0,
      maxStarting: 3,
    });
    await Promise.all([
      expect(cli.text('scheduling get')).resolves.toMatch(/Long after +never\nPriority +0\n[^]*Max starting +3\n/),
      cli.expectFailure('scheduling save --lock-share 25', 2, 'as 0.25 or 25%'),
      cli.expectFailure('scheduling save --affinity always', 2, 'affinity'),
    ]);
    expect(await cli.json('scheduling save --replace')).toEqual(defaults);
  });

  it('of a tenant', async () => {
    const { cli } = await setup();
    const made = await cli.run(
      'tenants save payments --weight 3 --max-running 20 --max-priority 0 --backlog-limit 500',
    );
    expect(made.stderr).toMatch(/its builds will wait.*\n.*--tenants payments.*\n.*--shared yes/);
    expect(await cli.json('tenants save payments --description Payments --max-running default')).toMatchObject({
      weight: 3,
      maxRunning: null,
      maxPriority: 0,
      backlogLimit: 500,
    });
    expect(await cli.text('tenants list')).toMatch(/\npayments +enabled +no +3 +- +0 +500 /);
    expect(await cli.json('tenants save payments --shared yes --on-loss Never --replace')).toMatchObject({
      shared: true,
      onLoss: 'never',
      weight: 1,
    });
    const { token } = await cli.json('tokens create ann --role submitter --tenant payments --group qa,ops --group hr');
    expect(await cli.with({ JSCHED_TOKEN: token }).text('whoami')).toMatch(/Groups +qa, ops, hr\n/);
  });

  it('of a throttle category, which a file may declare', async () => {
    const { cli } = await setup();
    await cli.write({ 'a.yaml': 'throttles:\n  - { name: db, maxTotal: 4, perLabel: { gpu: 1 } }' });
    await cli.text('apply -f a.yaml');
    await cli.text('throttles save db --max-per-node 2 --per-label large=3');
    expect(await cli.text('throttles list')).toMatch(/\ndb +4 +2 +large=3\n/);
  });

  it('of a controller', async () => {
    const { api, cli } = await setup();
    await api.addController('one', { capabilities: { labels: ['docker'] } });
    expect(await cli.json('controllers register one --tenants search,Payments')).toMatchObject({
      tenants: ['payments', 'search'],
      capabilities: { labels: ['docker'] },
    });
    await cli.text('controllers register one --label arm');
    await cli.expectFailure('controllers register one --tenants=', 2, '--all-tenants');
    expect(await cli.text('controllers get one')).toMatch(/Tenants +payments, search\n/);
    expect(await cli.json('controllers register one --all-tenants')).toMatchObject({ tenants: null });
  });

  it('of a job, with or without its config.xml', async () => {
    const { api, cli } = await setup();
    const configXml = freestyle('true', parameters('ENV'));
    await cli.write({ 'deploy.xml': configXml });
    await cli.text('jobs save deploy deploy.xml --group deploy-$ENV --group-replace yes --affinity stick --priority 8');
    await api.post('/jobs/deploy/disable').expect(200);
    expect(await cli.json('jobs save deploy --group-limit 2 --priority default --affinity-wait 0')).toMatchObject({
      configXml,
      disabled: true,
      concurrency: { group: 'deploy-$ENV', limit: 2, replace: true },
      affinity: 'stick',
      affinityWait: 0,
      priority: null,
    });
    await cli.text('jobs save deploy deploy.xml --long-after 90m --group-replace default');
    await Promise.all([
      expect(cli.text('jobs get deploy')).resolves.toMatch(
        /Affinity +stick\nAffinity wait +0s\nLong after +1h 30m\nGroup +deploy-\$ENV, 2 at a time\n/,
      ),
      cli.expectFailure('jobs save deploy --group deploy-$STAGE', 2, 'no parameter of the job'),
      cli.expectFailure('jobs save deploy --group default', 2, '--no-group'),
      cli.expectFailure('jobs save nothing --priority 1', 3, 'no job "nothing"'),
    ]);
    expect(await cli.json('jobs save deploy --no-group')).toMatchObject({ concurrency: null, longAfter: 5400 });
  });
});

describe('workspaces', () => {
  it('are warmed up, listed and forgotten', async () => {
    const { api, cli } = await setup();
    for (const name of ['one', 'two']) await api.addController(name);
    await api.saveJob('team/app', freestyle('true', git('https://example.com/app.git', 'main')));
    await api.saveJob('plain', freestyle('true'));
    await cli.expectFailure('jobs warm-up plain', 5, 'has no SCM');

    await cli.text('jobs warm-up team/app --controllers 2');
    const counts = async () =>
      (await api.read('/jobs/team%2Fapp/workspaces')).items.map(({ workspaces }) => workspaces);
    await until(async () => (await counts()).join() === '1,1');
    expect(await cli.text('jobs workspaces team/app')).toMatch(/\none +1 .* done .*\ntwo +1 .* done /);
    await cli.text('jobs forget-workspaces team/app');
    expect(await counts()).not.toContain(1);
  });
});
