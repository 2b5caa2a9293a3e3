import { createHash } from 'node:crypto';
import { readFile, rename, rm, truncate, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Cli } from '../cli/jsched';
import { bodyOf } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { addProxiedController } from '../support/proxy';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';
import {
  addFlakyController,
  alertOf,
  AWKWARD_FILES,
  download,
  filesIn,
  jobArchiving,
  jobWriting,
  listing,
  listingIs,
  QUICK_RETRIES,
  requestTransfer,
  textOf,
  transferIs,
} from './stage';

async function setup(settings: Record<string, string> = {}) {
  const outer = await temporaryFolder();
  const folder = join(outer, 'store');
  const api = await startScheduler({ JSCHED_ARTIFACT_DIR: folder, ...QUICK_RETRIES, ...settings });
  return { api, outer, folder, one: await addFlakyController(api, 'one') };
}

const statesOf = ({ items }) => Object.fromEntries(items.map(({ path, state }) => [path, state]));

describe('artifacts in a directory', () => {
  it('outlive their controller, whatever their names, for their tenant alone', async () => {
    const { api, outer, folder, one } = await setup();
    await Promise.all([api.saveJob('job', jobArchiving(AWKWARD_FILES)), api.saveJob('bare', freestyle('true'))]);
    const [build, bare] = await Promise.all([api.run('job'), api.run('bare')]);
    await Promise.all([transferIs(api, build, 'copied'), transferIs(api, bare, 'copied')]);
    await one.jenkins.crash();
    await api.delete('/controllers/one').expect(204);

    const { items, copy } = await listing(api, build);
    expect(copy).toMatchObject({ files: 14, copiedFiles: 14, reason: null });
    for (const [path, text] of Object.entries(AWKWARD_FILES)) {
      const sha256 = createHash('sha256').update(text).digest('hex');
      expect(items).toContainEqual(expect.objectContaining({ path, state: 'copied', size: text.length, sha256 }));
      expect(await textOf(api, build, path)).toBe(text);
    }
    const stored = await filesIn(outer);
    expect(new Set(stored.map((file) => file.toLowerCase())).size).toBe(14);
    expect(stored.filter((file) => !file.startsWith(`${folder}/`))).toEqual([]);
    expect(await listing(api, bare)).toMatchObject({ items: [], copy: { files: 0 } });
    for (const path of ['Readme', `../${basename(stored[0])}`, stored[0]]) await download(api, build, path).expect(404);

    const other = await api.as('other', 'admin');
    await download(other, build, 'README').expect(404);
    await requestTransfer(other, build).expect(404);
    await requestTransfer(await api.as('default', 'submitter'), build).expect(403);
    await requestTransfer(api, build).expect(202);
    await transferIs(api, build, 'copied');

    await truncate(
      stored.find((file) => file.endsWith('-README')),
      2,
    );
    expect((await download(api, build, 'README').expect(410)).body.code).toBe('artifact_gone');
  });

  it('hold up no slot, webhook or other controller, and go on on another instance', async () => {
    const { api, folder, one } = await setup({ JSCHED_ARTIFACT_PARALLEL: '2' });
    const [receiver, two] = await Promise.all([startReceiver(), addFlakyController(api, 'two')]);
    await api.saveJob('job', jobWriting('echo first > a; yes | head -c 10000 > b'));
    one.fault = (path) => (path === 'b' ? 'stalls' : undefined);
    const slow = await api.run('job', { requires: { labels: 'one' }, callbackUrl: receiver.url });
    await until(async () => (await api.read('/deliveries?status=delivered')).items.length === 2);
    const next = await api.run('job', { requires: { labels: 'one' } });
    await transferIs(api, await api.run('job', { requires: { labels: 'two' } }), 'copied');
    const { items } = await listingIs(api, slow, { items: [{ state: 'copied' }, { state: 'copying', size: null }] });
    expect(items[1].copiedBytes).toBeGreaterThanOrEqual(5000);
    expect(statesOf(await listing(api, next))).toEqual({ a: 'pending', b: 'pending' });
    expect([one.stalled, two.downloads]).toEqual([1, ['a', 'b']]);

    // What a worker that is killed leaves behind.
    const partial = (await filesIn(folder)).find((file) => basename(file).startsWith('.partial-'));
    await writeFile(`${partial}-killed`, 'half');
    one.fault = () => undefined;
    expect(await textOf(api, slow, 'b')).toHaveLength(10_000);
    one.downloads.length = 0;
    const successor = await startScheduler(api.environment);
    await api.stop();
    await Promise.all([transferIs(successor, slow, 'copied'), transferIs(successor, next, 'copied')]);
    expect([one.stalled, one.downloads.toSorted()]).toEqual([0, ['a', 'b', 'b']]);
    expect((await filesIn(folder)).map((file) => file.slice(-2)).join('')).toMatch(/^(-[ab]){6}$/);
  });

  it('stop at the limits, and leave the rest on the controller', async () => {
    const { api, folder, one } = await setup({ JSCHED_ARTIFACT_LIMIT_BYTES: '10', JSCHED_ARTIFACT_LIMIT_FILES: '5' });
    await api.saveJob('job', jobArchiving({ a: '123456', b: '12345', c: '12345', d: '1234', e: '', f: '' }));
    one.fault = (path) => (path > 'b' ? 'withoutLength' : undefined);
    const build = await api.run('job');
    const page = await transferIs(api, build, 'partial');
    expect(statesOf(page)).toEqual({ a: 'copied', b: 'skipped', c: 'skipped', d: 'copied', e: 'copied', f: 'skipped' });
    expect(page.items[1]).toMatchObject({ size: 5, reason: 'It is past the limit of 10 bytes a build.' });
    expect(page.copy).toMatchObject({
      copiedBytes: 10,
      reason: expect.stringMatching(/bytes leaves 2 of 6 files.*files leaves 1 of 6 files/),
    });
    expect(await filesIn(folder)).toHaveLength(3);
    expect(await textOf(api, build, 'b')).toBe('12345');
    await download(api, build, 'f').expect(200);

    await api.stop();
    const roomier = await startScheduler({
      ...api.environment,
      JSCHED_ARTIFACT_LIMIT_BYTES: '',
      JSCHED_ARTIFACT_LIMIT_FILES: '',
    });
    one.downloads.length = 0;
    expect(bodyOf(await requestTransfer(roomier, build), 202)).toMatchObject({ status: 'pending' });
    await listingIs(roomier, build, { copy: { status: 'copied', copiedFiles: 6, copiedBytes: 20 } });
    expect(one.downloads).toEqual(['b', 'c', 'f']);
    expect((await roomier.read('/audit')).items[0]).toMatchObject({ action: 'build.copyArtifacts', target: '1' });
  });

  it('are given up with a reason and an alert, and no bad file holds up a good one', async () => {
    const { api, folder, one } = await setup({ JSCHED_ARTIFACT_GIVE_UP_MS: '1000' });
    await api.saveJob('job', jobArchiving({ a: 'torn', b: 'refused', c: 'good' }));
    one.fault = (path) => ({ a: 'breaks', b: 400 })[path];
    const build = await api.run('job');
    const page = await transferIs(api, build, 'failed');
    expect(statesOf(page)).toEqual({ a: 'failed', b: 'failed', c: 'copied' });
    expect(page.copy.reason).toMatch(/^It was given up after .*"one", which can't be asked now/);
    expect(page.items[1].reason).toContain('refuses its name');
    expect(await filesIn(folder)).toHaveLength(1);
    // With pauses that didn't grow, there would be dozens.
    expect(one.downloads.filter((path) => path === 'a').length).toBeLessThan(13);
    expect(await alertOf(api, { kind: 'artifacts.not_copied' })).toMatchObject({
      title: 'Artifacts of build 1 ("job" #1) are not copied',
      detail: expect.stringContaining('given up'),
    });
  });

  it("wait for their disk, and never take another execution's files", async () => {
    const { api, folder, one } = await setup();
    await api.put('/fleet', { loadHook: false }).expect(200);
    await api.saveJob('job', jobWriting('echo $BUILD_TAG > tag'));
    await transferIs(api, await api.run('job'), 'copied');
    const backup = one.jenkins.backup();
    await rename(folder, `${folder}-away`);
    const build = await api.run('job');
    await listingIs(api, build, { copy: { status: 'pending', reason: "The artifact store can't be used (ENOENT)." } });

    // Restored from the backup, a controller without the hook gives the same number to the next build.
    await one.jenkins.shutDown();
    one.jenkins.restore(backup);
    await one.jenkins.boot();
    const next = await api.run('job');
    expect(one.jenkins.executions.map(({ number }) => number)).toEqual([1, 2, 2]);
    await rename(`${folder}-away`, folder);
    await transferIs(api, next, 'copied');
    expect((await transferIs(api, build, 'failed')).copy.reason).toContain('no longer keeps it');
    await download(api, build, 'tag').expect(410);
    expect(await filesIn(folder)).toHaveLength(2);
  });

  it('are asked for too if the controller dies between the result and the end of the log', async () => {
    const api = await startScheduler({ JSCHED_ARTIFACT_DIR: await temporaryFolder() });
    const one = await addProxiedController(api, 'one');
    await api.saveJob('job', jobWriting('echo text > a'));
    one.trickles = (url) => url.includes('logText');
    const build = await api.submit('job');
    await transferIs(api, build, 'copied');
    expect(await api.read(`/builds/${build.id}`)).toMatchObject({ finishedAt: null });
    await one.jenkins.crash();
    expect(await textOf(api, build, 'a')).toBe('text\n');
  });

  it('are managed from the command line', async () => {
    const { api, folder } = await setup();
    const cli = await Cli.of(api);
    await api.saveJob('job', jobArchiving({ 'out/报告 1.txt': 'hello' }));
    await cli.text('jobs save job --copy-artifacts no');
    const build = await api.run('job');
    expect(await listing(api, build)).toMatchObject({ copy: null, items: [{ state: null }] });
    expect(await cli.text('builds copy-artifacts 1 --wait')).toBe('The copy is complete: 1 of 1 file, 5 bytes.\n');
    const [listed] = await Promise.all([cli.text('builds artifacts 1'), cli.text('builds download 1')]);
    expect(listed).toMatch(/copied +5 +out\/报告 1.txt/);
    expect(await readFile(join(cli.folder, 'out/报告 1.txt'), 'utf8')).toBe('hello');

    const [stored] = await filesIn(folder);
    await writeFile(stored, 'jello');
    await cli.expectFailure('builds download 1 --to spoilt', 1, 'SHA-256');
    expect(await filesIn(join(cli.folder, 'spoilt'))).toEqual([]);
    await rm(stored);
    expect(await textOf(api, build, 'out/报告 1.txt')).toBe('hello');
    await requestTransfer(api, build).expect(202);
    await transferIs(api, build, 'copied');
    expect(await readFile(stored, 'utf8')).toBe('hello');
  });
});

describe('without a store', () => {
  it('no file is fetched, and what an earlier store left pending is given up', async () => {
    const { api: earlier, one } = await setup();
    await earlier.saveJob('job', jobArchiving({ a: 'text' }));
    one.fault = () => 503;
    const left = await earlier.run('job');
    await listingIs(earlier, left, { copy: { retryAt: expect.any(String) } });
    await earlier.stop();
    one.fault = () => undefined;

    const api = await startScheduler({
      ...earlier.environment,
      JSCHED_ARTIFACT_DIR: '',
      JSCHED_ARTIFACT_GIVE_UP_MS: '100',
    });
    expect((await alertOf(api, { kind: 'artifacts.not_copied' })).detail).toContain('has no artifact store');
    const asked = [];
    one.jenkins.onRequest = ({ url }) => asked.push(url);
    const build = await api.run('job');
    expect(asked.filter((url) => url.includes('/artifact/'))).toEqual([]);
    const [rows] = await (
      await connectTo(api.environment.DATABASE_URL)
    ).query('SELECT buildId, status FROM artifact_copies');
    expect(rows).toEqual([{ buildId: left.id, status: 'failed' }]);
    expect((await requestTransfer(api, build).expect(409)).body.code).toBe('no_artifact_store');
    expect(await textOf(api, build, 'a')).toBe('text');
  });
});
