import { dumpOf, standbyIs, startOnClone } from '../restore/helpers';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { confirm, expectAccessible, expectStatus, expectText, visit } from './browser';

it('says on a copy that it is on standby, and lets an operator take over', async () => {
  const production = await startScheduler({ JSCHED_SIGN_OF_LIFE_MS: '1500' });
  await production.addController('one');
  await production.saveJob('app', freestyle('true'));
  await production.run('app');
  const copy = await startOnClone(production, await dumpOf(production.environment.DATABASE_URL));
  await standbyIs(copy, 'copy');
  await production.stop();
  const page = await visit(copy, `/builds/${(await copy.submit('app')).id}`);
  await expectText(page.locator('main'), 'Another installation with the same data drives the controllers');
  await confirm(page, 'Take over', 'Take over', async (dialog) => {
    await dialog.getByRole('checkbox').check();
    await expectAccessible(page);
  });
  await expectStatus(page, 'Succeeded');
  expect(await page.getByText('The scheduler is on standby').count()).toBe(0);
});
