import { readFile } from 'node:fs/promises';
import { jobWithDiscardRule, transferIs } from '../artifacts/stage';
import { dumpOf, NEVER, restore } from '../restore/helpers';
import { temporaryFolder } from '../support/cleanup';
import { freestyle, parameters, pipeline, sleeper, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { button, confirm, expectAccessible, expectStatus, expectText, link, visit } from './browser';

const HTML = '<img src=x onerror=alert(1)><b>bold</b>';

it('follows a build from its form, through the queue, to its live log, and runs it again', async () => {
  const api = await startScheduler();
  const fields = typedParameters({
    String: { WHO: '<defaultValue>world</defaultValue>', KEY: '<defaultValue>hush</defaultValue>' },
    Boolean: { LOUD: '' },
  });
  const script = String.raw`echo "hello $WHO $LOUD"; printf '\033[32mgreen\033[0m\n'; echo "$BUILD_URL"; sleep 600`;
  await api.saveJob('team/app', freestyle(script, fields), { secretParameters: ['KEY'] });
  const page = await visit(api, '/jobs');

  await link(page, 'Build team/app').click();
  await page.getByLabel('WHO').fill('Ada');
  await page.getByLabel('LOUD').check();
  await button(page, 'Start a build').click();
  await expectStatus(page, 'Queued');
  await expectText(page.locator('main'), 'No controller is registered');
  expect((await api.read('/builds/1')).parameters).toEqual({ WHO: 'Ada', LOUD: true });

  await api.addController('one');
  await expectStatus(page, 'Running');
  const log = page.getByRole('log');
  await expectText(log, 'hello Ada true');
  await expectText(log, page.url());
  expect(await log.getByText('green', { exact: true }).getAttribute('style')).toContain('--ansi-green');
  await expectAccessible(page);

  await confirm(page, 'Cancel', 'Cancel the build');
  await expectStatus(page, 'Aborted');
  await button(page, 'Run again').click();
  await expectText(page.locator('h1'), 'team/app #2');
  await expectText(log, 'hello Ada true');
});

it('sends a file from the form, within the limit, and gives it back', async () => {
  const api = await startScheduler({ JSCHED_FILE_LIMIT_BYTES: '2048' });
  await api.saveJob('app', freestyle('true', typedParameters({ File: { ZIP: '' } })));
  const page = await visit(api, '/jobs');
  const [name, buffer] = ['报告 <b>.bin', Buffer.from([0, 13, 10, 255])];
  const choose = (bytes: Buffer) =>
    page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: bytes });

  await link(page, 'Build app').click();
  await choose(Buffer.alloc(2049));
  await expectText(page.locator('form'), 'This is too large');
  await choose(buffer);
  await expectAccessible(page);
  await button(page, 'Start a build').click();
  await expectStatus(page, 'Queued');
  await page.goto(`${api.url}/builds/1/parameters`);
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, `Download ${name}`).click()]);
  expect(await readFile(await file.path())).toEqual(buffer);
});

it("answers an input, and leads from Jenkins' address of an artifact to the file", async () => {
  const api = await startScheduler();
  await api.addController('one');
  const script = `input message: 'Ship it?', ok: 'Ship'\nnode { writeFile file: 'out/a b.txt', text: 'shipped'; archiveArtifacts 'out/*' }`;
  await api.saveJob('ship', pipeline(script));
  const { id } = await api.submit('ship');
  const page = await visit(api, `/builds/${id}/console`);

  await button(page.getByRole('form', { name: 'Ship it?' }), 'Ship').click();
  await expectStatus(page, 'Succeeded');

  await page.goto(`${api.url}/builds/${id}/artifact/out/a%20b.txt`);
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    button(page.locator('.notice'), 'Download out/a b.txt').click(),
  ]);
  expect([file.suggestedFilename(), await readFile(await file.path(), 'utf8')]).toEqual(['a b.txt', 'shipped']);
});

it('shows HTML in a log, a name and a parameter as text', async () => {
  const api = await startScheduler();
  await api.addController(HTML);
  await api.saveJob('echo', freestyle('echo "$TEXT"', parameters('TEXT')));
  const { id } = await api.run('echo', { parameters: { TEXT: HTML }, requestedBy: HTML });
  const page = await visit(api, `/builds/${id}/`);
  const expectLiteral = async (selector: string) => {
    await expectText(page.locator(selector), HTML);
    expect(await page.locator('main :is(img, b)').count()).toBe(0);
  };

  await expectLiteral('[role=log]');
  await expectLiteral('.page-head');
  await link(page, 'Parameters').click();
  await expectLiteral('section[aria-label=Parameters]');
  await link(page, HTML).click();
  await expectLiteral('h1');
});

it('draws only the lines in view of a long log, finds any of them, and says when the log was removed', async () => {
  const api = await startScheduler();
  await api.addController('one');
  await api.saveJob('long', freestyle('seq 1 500000'));
  const { id } = await api.run('long');
  const page = await visit(api, `/builds/${id}/`, { refusals: [410] });
  const log = page.getByRole('log');

  await expectText(log, 'Finished: SUCCESS');
  expect(await page.locator('.log-row').count()).toBeLessThan(100);
  await page.getByLabel('Search the log').fill('23456');
  await expectText(page.locator('.log-bar'), '1 of 15');
  await page.keyboard.press('Enter');
  await expectText(page.locator('.log-row:has(mark[aria-current])'), '123456');

  const database = await connectTo(api.environment.DATABASE_URL);
  await database.query('UPDATE builds SET logRemoved = TRUE');
  await page.reload();
  await expectText(page.locator('main'), 'The log was removed');
});

it("keeps the form and gives the server's reason when a build is refused, and has none for a disabled job", async () => {
  const api = await startScheduler();
  await api.saveJob('app', sleeper());
  const page = await visit(api, '/jobs/app/build', { refusals: [400] });

  await page.getByLabel('T', { exact: true }).fill('5');
  await page.getByText('Options').click();
  await page.getByLabel('Only on controllers with the labels').fill('docker &&');
  await button(page, 'Start a build').click();

  await expectText(page.getByRole('alert'), 'requires.labels');
  expect(await page.getByLabel('T', { exact: true }).inputValue()).toBe('5');
  expect((await api.read('/builds')).items).toEqual([]);

  await confirm(page, 'Disable');
  await expectText(page.locator('main'), 'This job is disabled');
  expect(await button(page, 'Start a build').count()).toBe(0);
});

it('says that a build is held after a restore, and runs it once that is confirmed', async () => {
  const old = await startScheduler();
  await old.saveJob('deploy', freestyle('true'), NEVER);
  const { id } = await old.submit('deploy');
  const api = await restore(old, await dumpOf(old.environment.DATABASE_URL));
  await api.addController('one');
  const page = await visit(api, `/builds/${id}`);

  await expectText(page.locator('main'), 'Held after a restore');
  await confirm(page, 'Release', 'Let it run');
  await expectStatus(page, 'Succeeded');
});

it('keeps a build for ever, and says why artifacts are gone once it no longer is', async () => {
  const api = await startScheduler({ JSCHED_ARTIFACT_DIR: await temporaryFolder() });
  await api.addController('one');
  await api.saveJob('app', jobWithDiscardRule({ numToKeep: 1 }));
  const build = await api.run('app');
  const page = await visit(api, '/builds/1/artifacts');
  await button(page, 'Keep for ever').click();
  await expectText(page.locator('.page-head'), 'Kept for ever');
  await api.run('app');
  await expectAccessible(page);

  await confirm(page, 'Stop keeping');
  await transferIs(api, build, 'discarded');
  await page.reload();
  await expectText(page.locator('main'), 'keeps artifacts of the last 1 build');
  expect(await button(page, 'Download a').count()).toBe(0);
});
