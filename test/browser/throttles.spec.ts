import { startScheduler } from '../support/scheduler';
import { confirm, expectAccessible, expectText, visit } from './browser';

it('states a throttle category, and deletes it', async () => {
  const api = await startScheduler();
  const page = await visit(api, '/queue');
  await confirm(page, 'New category', 'Save', async (dialog) => {
    await dialog.getByRole('textbox', { name: 'Name' }).fill('<db>');
    await dialog.getByLabel('Builds in the fleet').fill('4');
    await dialog.getByLabel('On controllers with a label').fill('gpu=1, large = 2');
  });
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await expectText(page.locator('tr', { hasText: '<db>' }), 'gpu=1, large=2');
  await expectAccessible(page);
  expect((await api.read('/throttles')).items).toMatchObject([{ maxTotal: 4, maxPerNode: 0, perLabel: { large: 2 } }]);
  await confirm(page, 'Delete <db>', 'Delete');
  await expectText(page.locator('main'), 'No category is stated');
});
