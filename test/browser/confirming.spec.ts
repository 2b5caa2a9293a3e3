import { answer, inputsOf, submitter } from '../stories/inputs';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { button, confirm, expectAccessible, expectStatus, expectText, visit } from './browser';

it('offers an input to its submitters alone, refuses a late click, and shows who answered', async () => {
  const api = await startScheduler();
  await api.addController('one');
  const ask = (message: string) => `input(id: 'go', message: '${message}', submitter: 'release-managers')`;
  await api.saveJob('ship', pipeline(`${ask('To staging?')}\n${ask('To production?')}`));
  const build = await api.submit('ship');
  const outsider = await visit(await submitter(api, 'tester'), `/builds/${build.id}/`);
  await expectText(outsider.getByRole('form'), "For release-managers, or the tenant's admins");
  expect(await button(outsider, 'Proceed').count()).toBe(0);

  const page = await visit(await submitter(api, 'ci', ['release-managers']), `/builds/${build.id}/`, {
    refusals: [409],
  });
  // Someone else answers between this click and its request.
  await page.route(
    '**/proceed',
    async (route) => {
      await answer(api, build, 'Go').expect(204);
      await inputsOf(api, build);
      await route.continue();
    },
    { times: 1 },
  );
  const [late] = await Promise.all([page.waitForResponse('**/proceed'), button(page, 'Proceed').click()]);
  expect(late.status()).toBe(409);
  const second = page.getByRole('form', { name: 'To production?' });
  await second.waitFor();
  await expectText(page.locator('main'), 'Approved by JSCHED_ADMIN_TOKEN');
  await expectAccessible(page);
  await button(second, 'Proceed').click();
  await expectStatus(page, 'Succeeded');
  await expectText(page.locator('main'), 'Approved by default/ci');
});

it('names all that going back to a version changes, before it does', async () => {
  const api = await startScheduler();
  const job = (password: string) =>
    freestyle('true', typedParameters({ Password: { KEY: `<defaultValue>${password}</defaultValue>` } }));
  await api.saveJob('deploy', job('hush-old'));
  await api.saveJob('deploy', job('hush-new'), { onLoss: 'never' });
  const page = await visit(api, '/jobs/deploy/versions?version=1');
  await confirm(page, 'Go back to it', 'Go back to it', async (dialog) => {
    await expectText(dialog, 'the default of the password KEY');
    await expectText(dialog, 'onLoss: "never" → "rerun"');
    await expectAccessible(page);
  });
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await api.read('/jobs/deploy')).toMatchObject({ version: 3, onLoss: 'rerun' });
});
