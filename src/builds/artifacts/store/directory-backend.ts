import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { reserveOf, type Space, spaceAt } from '../../../platform/util/free-space';
import { type BodyLength, type StoreBackend, type StoredFile, StoreFull } from './store-backend';

/** Begins the name of a file that is still being written. No key has a part that begins with a dot. */
const PARTIAL = '.partial-';
/** Others write to the disk too, so its free space is read again after this much of a file. */
const CHECK_BYTES = 1024 * 1024;
const FULL = 'The artifact store is short of space, so copying waits.';

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** A store in a directory. A file is written under another name, flushed, and then renamed. */
export class DirectoryBackend implements StoreBackend {
  private readonly root: string;
  /** The files under way, with the bytes that each is known to need yet. */
  private readonly writes = new Set<{ remaining: number }>();

  constructor(
    root: string,
    private readonly reserveBytes?: number,
  ) {
    this.root = resolve(root);
  }

  /** Only here is the directory made: if it goes missing later, its disk is unavailable. */
  async prepare(): Promise<void> {
    await mkdir(this.root, { recursive: true });
    await access(this.root, constants.R_OK | constants.W_OK | constants.X_OK);
  }

  async put(key: string, body: Readable, { size }: BodyLength): Promise<void> {
    const file = join(this.root, key);
    const partial = join(dirname(file), PARTIAL + randomUUID());
    await access(this.root);
    const write = { remaining: size ?? 0 };
    this.writes.add(write);
    try {
      if (size !== 0) await this.checkFreeSpace();
      await mkdir(dirname(file), { recursive: true });
      await writeFile(partial, this.whileThereIsRoom(body, write), { flag: 'wx', flush: true });
      await rename(partial, file);
    } catch (error) {
      throw ['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '') ? new StoreFull(FULL) : error;
    } finally {
      this.writes.delete(write);
      await rm(partial, { force: true });
    }
    await flush(dirname(file));
  }

  space(): Promise<Space> {
    return spaceAt(this.root);
  }

  async checkFreeSpace(): Promise<void> {
    const space = await this.space();
    const promised = [...this.writes].reduce((sum, { remaining }) => sum + remaining, 0);
    // Some network file systems report no size at all.
    if (space.total > 0 && space.free - promised < reserveOf(space, this.reserveBytes)) throw new StoreFull(FULL);
  }

  async get(key: string): Promise<StoredFile | null> {
    const size = await this.size(key);
    return size === null ? null : { size, body: (await open(join(this.root, key))).createReadStream() };
  }

  async size(key: string): Promise<number | null> {
    return (await this.unlessMissing(stat(join(this.root, key))))?.size ?? null;
  }

  async removePartialWrites(folder: string): Promise<void> {
    for (const name of (await this.unlessMissing(readdir(join(this.root, folder)))) ?? [])
      if (name.startsWith(PARTIAL)) await rm(join(this.root, folder, name), { force: true });
  }

  async remove(folder: string): Promise<void> {
    await access(this.root);
    await rm(join(this.root, folder), { recursive: true, force: true });
  }

  private async *whileThereIsRoom(body: Readable, write: { remaining: number }): AsyncGenerator<Buffer> {
    let unchecked = 0;
    for await (const piece of body as AsyncIterable<Buffer>) {
      yield piece;
      write.remaining = Math.max(0, write.remaining - piece.length);
      unchecked += piece.length;
      if (unchecked < CHECK_BYTES) continue;
      unchecked = 0;
      await this.checkFreeSpace();
    }
  }

  private async unlessMissing<T>(reading: Promise<T>): Promise<T | null> {
    try {
      return await reading;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      await access(this.root);
      return null;
    }
  }
}
