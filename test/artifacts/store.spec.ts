import { cp, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { DirectoryBackend } from '../../src/builds/artifacts/store/directory-backend';
import { StoreFull } from '../../src/builds/artifacts/store/store-backend';
import { Cli } from '../cli/jsched';
import { codesOf } from '../doctor/helpers';
import { alertIs, has } from '../maintenance/helpers';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  addFlakyController,
  download,
  filesIn,
  jobWithDiscardRule,
  jobWriting,
  listingIs,
  QUICK_RETRIES,
  textOf,
  transferIs,
} from './stage';

const MB = 1024 * 1024;

/** A new folder on a disk of that size, which holds nothing else. */
async function smallDisk(size: number) {
  const disk = { folder: await temporaryFolder(), size, leastFree: Infinity };
  const sizeOf = async (file: string) => (await stat(file).catch(() => undefined))?.size ?? 0;
  const spy = jest.spyOn(DirectoryBackend.prototype, 'space').mockImplementation(async () => {
    const sizes = await Promise.all((await filesIn(disk.folder)).map(sizeOf));
    const free = sizes.reduce((left, each) => left - each, disk.size);
    disk.leastFree = Math.min(disk.leastFree, free);
    return { free, total: disk.size };
  });
  onCleanup(() => spy.mockRestore());
  return disk;
}

describe('a directory that fills', () => {
  it('takes no more, with an alert, however long that lasts, and goes on when there is room', async () => {
    const settings = { JSCHED_ARTIFACT_DIR: await temporaryFolder(), JSCHED_ARTIFACT_GIVE_UP_MS: '100' };
    const api = await startScheduler({
      ...settings,
      ...QUICK_RETRIES,
      JSCHED_ARTIFACT_RESERVE_BYTES: String(1024 ** 5),
    });
    const one = await addFlakyController(api, 'one');
    await api.saveJob('job', jobWithDiscardRule());
    const build = await api.run('job');
    await alertIs(api, 'artifacts.store_full', { state: 'open' });
    const { copy } = await listingIs(api, build, { copy: { status: 'pending', reason: has('short of space') } });
    await until(async () => {
      const { retryAt } = (await listingIs(api, build, { copy: { status: 'pending' } })).copy;
      return Date.parse(retryAt) - Date.parse(copy.requestedAt) > 1000;
    });
    expect([one.downloads, await filesIn(settings.JSCHED_ARTIFACT_DIR)]).toEqual([['a'], []]);
    expect(await codesOf('artifacts', api.environment)).toEqual(['warning store_full']);
    expect(await textOf(api, build, 'a')).toBe('text\n');

    await api.stop();
    const roomier = await startScheduler({ ...api.environment, JSCHED_ARTIFACT_RESERVE_BYTES: '0' });
    await transferIs(roomier, build, 'copied');
    await alertIs(roomier, 'artifacts.store_full', { state: 'closed' });
  });

  it('keeps a tenth free by default, also in the middle of a file of unknown length', async () => {
    const disk = await smallDisk(15 * MB);
    const { folder } = disk;
    const api = await startScheduler({ JSCHED_ARTIFACT_DIR: folder, JSCHED_ARTIFACT_RETRY_MS: '200' });
    const one = await addFlakyController(api, 'one');
    one.fault = () => 'withoutLength';
    await api.saveJob('job', jobWriting(`yes 0123456789 | head -c ${16 * MB} > big`));
    const build = await api.run('job');
    await listingIs(api, build, { copy: { status: 'pending', reason: has('short of space') } });
    expect(disk.leastFree).toBeGreaterThan(0);
    await until(async () => (await filesIn(folder)).length === 0);
    disk.size = 20 * MB;
    await listingIs(api, build, { copy: { status: 'copied', copiedBytes: 16 * MB } });
  });

  it('counts what the files under way still need', async () => {
    const store = new DirectoryBackend((await smallDisk(10 * MB)).folder);
    const [first, length] = [new Readable({ read: () => undefined }), { size: 5 * MB, maxBytes: 5 * MB }];
    const underWay = store.put('a/first', first, length);
    await until(() => first.listenerCount('readable') > 0);
    await expect(store.put('a/second', Readable.from([Buffer.alloc(5 * MB)]), length)).rejects.toThrow(StoreFull);
    for (const piece of [Buffer.alloc(5 * MB), null]) first.push(piece);
    await underWay;
    expect(await store.size('a/first')).toBe(5 * MB);
  });
});

describe('an instance with another store', () => {
  async function withOneStored() {
    const api = await startScheduler({ JSCHED_ARTIFACT_DIR: await temporaryFolder(), ...QUICK_RETRIES });
    await api.addController('gone');
    await api.saveJob('job', jobWithDiscardRule());
    const build = await api.run('job');
    await transferIs(api, build, 'copied');
    await api.delete('/controllers/gone').expect(204);
    return { api, build };
  }

  it.each([
    ['another directory', temporaryFolder, 'finds another store'],
    ['none', async () => '', 'has no artifact store'],
  ])('calls no artifact gone, and is told of: %s', async (_, folder, words) => {
    const { api, build } = await withOneStored();
    const other = await startScheduler({ ...api.environment, JSCHED_ARTIFACT_DIR: await folder() });
    expect((await download(other, build, 'a').expect(503)).body.code).toBe('store_away');
    expect(await codesOf('artifacts', other.environment)).toEqual(['problem wrong_store']);
    expect(await codesOf('artifacts', api.environment)).toEqual(['ok']);
    await alertIs(api, 'artifacts.wrong_store', { state: 'open', detail: has(words) });
  });

  it('writes nothing there until the files are moved, or an operator accepts it', async () => {
    const { api: old, build: stored } = await withOneStored();
    await old.stop();
    const [moved, empty] = [await temporaryFolder(), await temporaryFolder()];
    await cp(old.environment['JSCHED_ARTIFACT_DIR'], moved, { recursive: true });
    const afterMove = await startScheduler({ ...old.environment, JSCHED_ARTIFACT_DIR: moved });
    await afterMove.addController('one');
    await transferIs(afterMove, await afterMove.run('job'), 'copied');
    await afterMove.stop();

    const api = await startScheduler({
      ...old.environment,
      JSCHED_ARTIFACT_DIR: empty,
      JSCHED_ARTIFACT_GIVE_UP_MS: '100',
    });
    const build = await api.run('job');
    await listingIs(api, build, { copy: { status: 'pending', reason: has("doesn't see the installation's") } });
    expect(await filesIn(empty)).toEqual([]);
    await (await Cli.of(api)).text('fleet accept-store');
    await transferIs(api, build, 'copied');
    await download(api, stored, 'a').expect(410);
  });
});
