import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { addPastBuilds, DAY, HOUR, pastBuild } from '../reports/setup';
import { concurrentJob, FOR_LONG, freestyle, parameters, requiredResources } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { after, POLLS, timer, triggers } from '../triggers/helpers';
import { button, expectAccessible, expectText, link, visit } from './browser';

/** An installation with something on every page. */
async function startBusyScheduler() {
  const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
  await api.addController('one', { capabilities: { labels: ['docker'], tools: { jdk: ['17'] } } });
  await api.as('web', 'viewer');
  await api.saveJob('team/app', freestyle('exit 1'));
  await api.run('team/app');
  await api.saveJob('team/app', freestyle('echo done', triggers(timer('0 0 29 2 *'), POLLS, after('slow, lib'))), {
    requires: { tools: { jdk: '17' } },
  });
  const ended = await api.run('team/app', { callbackUrl: receiver.url });
  await api.put('/resources/db', { labels: ['sql'] });
  await api.put('/resources/db2', { labels: ['sql'] });
  const locked = requiredResources({ labelName: 'sql', resourceNumber: 1 }, parameters('T'));
  await api.saveJob('slow', concurrentJob('sleep $T', locked));
  await api.running(await api.submit('slow', FOR_LONG));
  const waiting = await api.submit('slow', { requires: { labels: 'arm' } });
  await until(async () => (await api.read('/reports/builds')).total.builds === 2);
  return { api, ended: `/builds/${ended.id}`, waiting: `/builds/${waiting.id}` };
}

/** As a link does, without loading the dashboard again. */
async function expectPage(page: Page, path: string, text: string) {
  await page.evaluate(`history.pushState(null, '', ${JSON.stringify(path)})`);
  await expectText(page.locator('main'), text);
  await expectAccessible(page);
  expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
}

it('shows every page with no console error and no serious axe finding', async () => {
  const { api, ended, waiting } = await startBusyScheduler();
  const page = await visit(api, '/', { timezoneId: 'Asia/Shanghai' });
  const pages = {
    '/': 'slow #1',
    '/queue': 'No controller meets the requirements',
    '/builds': 'team/app #2',
    [`${waiting}/artifacts`]: 'What each controller says',
    [`${ended}/parameters`]: 'Job version',
    [`${ended}/deliveries`]: 'build.succeeded',
    '/jobs': 'jdk 17',
    '/jobs/team%2Fapp': 'Duration of the latest builds',
    '/jobs/slow/build': 'A controller is ready for it',
    '/jobs/team%2Fapp/versions': 'Changes since version 1',
    '/jobs/team%2Fapp/triggers': 'Next tick',
    '/jobs/team%2Fapp/controllers': 'It could run here',
    '/locks': 'slow #1',
    '/controllers': 'All controllers have the same plugins',
    '/controllers/one': 'Latest builds here',
    '/alerts': 'What administrators were told',
    '/tenants': 'Highest priority',
    '/tokens?tenant=web': 'Viewer',
    '/audit': 'job.save',
    '/nowhere': 'There is no page at this address',
    '/reports/times': 'How long builds waited',
    '/reports/jobs': 'Failure rate',
    '/reports/capacity': 'Total wait',
    '/reports/reliability': 'No attempt was interrupted',
    '/reports?range=7d': '50%',
  };
  for (const [path, text] of Object.entries(pages)) await expectPage(page, path, text);

  const [file, request] = await Promise.all([
    page.waitForEvent('download'),
    page.waitForRequest(/format=csv/),
    button(page, 'CSV Builds by result').click(),
  ]);
  expect(new URL(request.url()).searchParams.get('timeZone')).toBe('Asia/Shanghai');
  expect((await readFile(await file.path(), 'utf8')).match(/^\d{4}-\d\d-\d\d,/gm)).toHaveLength(7);

  const rerun = pastBuild('slow', Date.now() - DAY, { ms: 7 * 60_000, waitMs: 2 * HOUR });
  const [lost] = pastBuild('slow', rerun.createdAt + HOUR, { ms: HOUR, status: 'lost' }).attempts;
  rerun.attempts.unshift(lost);
  await addPastBuilds(api, [rerun, rerun]);
  await page.evaluate(`history.pushState(null, '', '/jobs/slow?status=succeeded')`);
  await button(page, 'Show as a table').click();
  await until(async () => (await page.getByRole('cell', { name: '7m', exact: true }).count()) === 4);
}, 180_000);

it('is as sound in Chinese, in the dark and on a narrow screen, and keeps a chosen language', async () => {
  const { api, ended } = await startBusyScheduler();
  const long = 'A_LONG_NAME_'.repeat(8);
  await api.saveJob(long, freestyle('true', parameters(long)));
  const unfit = await api.submit(long, { requires: { labels: long } });
  const page = await visit(api, '/', { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 375, height: 740 } });
  const pages = {
    '/': '使用中的槽位',
    '/queue': '没有满足要求的控制器',
    [`${ended}/`]: 'done',
    [`/builds/${unfit.id}/`]: '无法预计',
    [`/jobs/${long}/build`]: '选项',
    '/reports': '各结果的构建量',
    '/builds': long,
  };
  for (const [path, text] of Object.entries(pages)) await expectPage(page, path, text);
  const status = await page.getByRole('columnheader', { name: '状态' }).boundingBox();
  expect(status.x + status.width).toBeLessThan(375);

  await button(page, '菜单').click();
  await button(page, 'English').click();
  await page.reload();
  await expectText(page.locator('h1'), 'Builds');
});

it('says what is not found, and marks what it shows as old while the scheduler is away', async () => {
  const api = await startScheduler();
  const page = await visit(api, '/builds/7/', { refusals: [404, 502] });
  await expectText(page.getByRole('alert'), 'Not found');

  await expectPage(page, '/queue', 'Nothing is waiting');
  await page.route('**/api/v1/**', (route) => route.fulfill({ status: 502, body: '<html>Bad Gateway</html>' }));
  await expectText(page.locator('main'), 'This may be out of date');
  await page.unrouteAll();
  await page.getByText('This may be out of date').waitFor({ state: 'detached' });

  let tries = 0;
  await page.route('**/dashboard/builds*', async (route) => {
    if (++tries === 1) await route.fulfill({ status: 502 });
  });
  await link(page, 'Builds').click();
  await button(page, 'Try again').click();
  await until(() => tries > 1);
  expect(await page.getByRole('alert').count()).toBe(1);
});
