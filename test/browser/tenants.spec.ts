import { bodyOf } from '../support/api';
import { startScheduler } from '../support/scheduler';
import { eventually } from '../support/until';
import { button, confirm, expectAccessible, expectText, link, visit } from './browser';

it("makes a tenant with a choice of sharing, and overwrites neither a tenant nor someone else's change", async () => {
  const api = await startScheduler();
  const page = await visit(api, '/tenants', { refusals: [412] });
  const dialog = page.getByRole('dialog');
  const makeBank = (choice: string) =>
    confirm(page, 'New tenant', 'Save', async () => {
      await dialog.getByRole('textbox', { name: 'Name' }).fill('bank');
      await dialog.getByRole('radio', { name: choice }).check();
      await dialog.getByLabel('When a controller is lost').selectOption('never');
    });
  await makeBank('On the shared controllers too');
  await dialog.waitFor({ state: 'detached' });
  await makeBank('Only on controllers that name it');
  await expectText(dialog.getByRole('alert'), 'There is already a tenant bank');
  await expectAccessible(page);
  await button(dialog, 'Back').click();
  await dialog.waitFor({ state: 'detached' });

  await confirm(page, 'Edit bank', 'Save', async () => {
    await dialog.getByLabel('Description').fill('stale');
    bodyOf(await api.put('/tenants/bank', { disabled: true, maxRunning: 5 }));
  });
  await expectText(dialog.getByRole('alert'), 'Someone has changed bank');
  // The page has read the tenant again by now, but the form still has the old values.
  await expectText(page.locator('tr', { hasText: 'bank' }), 'Disabled');
  const [again] = await Promise.all([page.waitForResponse(/tenants\/bank$/), button(dialog, 'Save').click()]);
  expect(again.status()).toBe(412);
  await button(dialog, 'Back').click();
  await dialog.waitFor({ state: 'detached' });
  await confirm(page, 'Edit bank', 'Save', () => dialog.getByLabel('Description').fill('fresh'));
  const kept = { disabled: true, maxRunning: 5, shared: true, onLoss: 'never' };
  await eventually(async () =>
    expect(await api.read('/tenants/bank')).toMatchObject({ description: 'fresh', ...kept }),
  );

  await link(page.getByRole('navigation'), 'Tokens').click();
  for (const [role, label, value] of [
    ['submitter', 'Groups', 'qa, release'],
    ['enrolment', 'Controllers that it admits', '3'],
  ]) {
    await confirm(page, 'New token', 'Create', async () => {
      await dialog.getByRole('textbox', { name: 'Name' }).fill(role);
      await dialog.getByLabel('Role').selectOption(role);
      await dialog.getByLabel(label).fill(value);
    });
    await button(page.getByRole('dialog', { name: `The token ${role}` }), 'Close').click();
  }
  await expectText(page.locator('main'), '0 of 3 admitted');
  expect((await api.read('/tokens')).items).toMatchObject([{ controllers: 3 }, { groups: ['qa', 'release'] }]);
});
