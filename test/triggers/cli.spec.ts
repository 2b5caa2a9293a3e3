import { Cli } from '../cli/jsched';
import { freestyle, git } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { fromGitHub, POLLS, pushOf, starts, timer, triggers } from './helpers';

const URL = 'https://git.example.com/shop/app.git';

it("sets a push secret once, shows a build's cause, and switches a job's triggers", async () => {
  const api = await startScheduler();
  const [team, operator] = [await api.as('team', 'admin'), await Cli.of(api)];
  const cli = await Cli.of(team);
  await team.saveJob(
    'app',
    freestyle('true', git(URL, 'main') + triggers(POLLS, timer('0 3 29 2 *')) + starts('部署')),
  );
  const made = await operator.run('tenants push-secret Team');
  expect(made.stderr).toContain(`${api.url}/api/v1/pushes/team`);
  const [build] = (await fromGitHub(api, pushOf(URL), { secret: made.stdout.trim(), tenant: 'team' })).builds;

  const [again, shown, triggered] = await Promise.all(
    ['tenants push-secret team', `builds get ${build.id}`, 'jobs triggers app'].map((line) => cli.text(line)),
  );
  expect(again).toContain('team has a push secret; --replace');
  expect(shown).toMatch(/^Cause +push of 22222222 to main by ada$/m);
  expect(triggered).toMatch(/^Next ticks +\d{4}-02-29 03:00/m);
  expect(triggered).toMatch(/^starts +部署, on SUCCESS; there is no such job$/m);
  const [off] = await Promise.all([
    cli.json('jobs triggers app OFF'),
    cli.expectFailure('jobs triggers app maybe', 2, 'on or off'),
  ]);
  expect(off).toMatchObject({ on: false, nextTicks: [] });
});
