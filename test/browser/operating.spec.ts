import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onCleanup } from '../support/cleanup';
import { FOR_LONG, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { button, confirm, expectAccessible, expectStatus, expectText, link, visit } from './browser';

/** Serves the scheduler under /ci, and nothing beside that. */
async function startPrefixProxy(target: string) {
  const server = createServer((asked, answer) => {
    if (!asked.url.startsWith('/ci/')) return void answer.writeHead(404).end();
    const { method, headers } = asked;
    const onward = request(target + asked.url.slice('/ci'.length), { method, headers }, (given) =>
      given.pipe(answer.writeHead(given.statusCode, given.headers)),
    );
    asked.pipe(onward.on('error', () => answer.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/ci`;
}

it('drains a controller, sees its build move, cleans it and resumes it', async () => {
  const api = await startScheduler();
  await api.addController('one');
  await api.saveJob('app', sleeper());
  await api.running(await api.submit('app', FOR_LONG));
  await api.addController('two');
  const page = await visit(api, '/');
  const card = (name: string) => page.getByRole('group', { name, exact: true });

  await expectText(card('one'), 'app #1');
  await link(card('one'), 'one').click();
  await confirm(page, 'Drain', 'Drain', async (dialog) => {
    await dialog.getByLabel('Reason').fill('a new disk');
    await dialog.getByLabel('Builds that are running').selectOption('Move them now');
    await expectAccessible(page);
  });
  await expectStatus(page, 'Drained');
  await api.controllerIs('one', { builds: 0, drain: { reason: 'a new disk' } });

  await confirm(page, 'Clean');
  await expectText(page.getByRole('region', { name: 'Maintenance' }), 'Succeeded');
  await button(page, 'Resume').click();
  await expectStatus(page, 'Up');
  await link(page, 'Overview').click();
  await expectText(card('two'), 'app #1 · attempt 2');
});

it('shows each role only what it may do, and an operator one tenant or all', async () => {
  const api = await startScheduler();
  const [viewer, submitter, admin] = [
    await api.as('web', 'viewer'),
    await api.as('web', 'submitter'),
    await api.as('web', 'admin'),
  ];
  await api.addController('one');
  await admin.saveJob('site', sleeper());
  await api.saveJob('other', sleeper());
  const { id } = await admin.running(await admin.submit('site', FOR_LONG));
  const page = await visit(viewer, '/');
  const offeredTo = async ({ token }: { token: string }) => {
    const offers = [];
    for (const path of [`/builds/${id}/`, '/jobs/site', '/controllers/one']) {
      await page.goto(`${api.url}${path}#token=${token}`);
      await page.locator('h1').waitFor();
      offers.push(...(await page.locator('.page-head .mantine-Button-root').allInnerTexts()));
    }
    return { offers, sections: (await page.locator('.menu-link').allInnerTexts()).slice(7) };
  };

  expect(await offeredTo(viewer)).toEqual({ offers: [], sections: [] });
  expect(await offeredTo(submitter)).toEqual({ offers: ['Keep for ever', 'Cancel', 'Start a build'], sections: [] });
  const ofAdmin = ['Keep for ever', 'Cancel', 'Pause', 'Disable', 'Start a build'];
  expect(await offeredTo(admin)).toEqual({ offers: ofAdmin, sections: ['Tokens', 'Audit trail'] });
  expect(await offeredTo(api)).toEqual({
    offers: [...ofAdmin, 'Check now', 'Clean', 'Drain'],
    sections: ['Alerts', 'Tenants', 'Tokens', 'Audit trail'],
  });

  await link(page, 'Jobs').click();
  await link(page, 'other').waitFor();
  await page.getByRole('combobox', { name: 'Tenant' }).selectOption('web');
  await link(page, 'site').waitFor();
  expect([page.url(), await link(page, 'other').count()]).toEqual([`${api.url}/jobs?tenant=web`, 0]);
});

it("signs in by keyboard behind a proxy's prefix, makes a token, and is signed out when that is revoked", async () => {
  const api = await startScheduler();
  const url = await startPrefixProxy(api.url);
  const page = await visit({ url }, '/builds/', { refusals: [401] });
  const signIn = async (token: string) => {
    await page.getByLabel('Token', { exact: true }).fill(token);
    await page.keyboard.press('Enter');
  };

  await signIn('wrong');
  await expectText(page.getByRole('alert'), 'This token is unknown');
  await expectAccessible(page);
  await signIn(api.token);
  await expectText(page.locator('main'), 'No builds yet');
  await link(page, 'Overview').press('Enter');
  await expectText(page.getByRole('region', { name: 'First steps' }), `JSCHED_URL=${url} `);
  await expectAccessible(page);

  await link(page, 'Tokens').click();
  await confirm(page, 'New token', 'Create', (dialog) => dialog.getByLabel('Name').fill('reader'));
  const token = await page.getByRole('dialog', { name: 'The token reader' }).locator('pre').innerText();
  await page.goto(`${url}/#token=${token}`);
  await expectText(page.locator('.account'), 'reader');
  expect(page.url()).toBe(`${url}/`);

  const [{ id }] = (await api.read('/tokens')).items;
  await api.delete(`/tokens/${id}`).expect(200);
  await expectText(page.locator('main'), 'You were signed out');
});
