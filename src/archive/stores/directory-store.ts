import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import type { Store, StoredFile } from './store';

/** No key has a part that begins with a dot. */
const PARTIAL = '.partial-';

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** A file is written under another name, flushed, and then renamed. */
export class DirectoryStore implements Store {
  private readonly root: string;

  constructor(root: string) {
    this.root = resolve(root);
  }

  /** Only here is the directory made: if it goes missing later, its disk is away. */
  async prepare(): Promise<void> {
    await mkdir(this.root, { recursive: true });
    await access(this.root, constants.R_OK | constants.W_OK | constants.X_OK);
  }

  async put(key: string, body: Readable): Promise<void> {
    const file = join(this.root, key);
    const partial = join(dirname(file), PARTIAL + randomUUID());
    await access(this.root);
    await mkdir(dirname(file), { recursive: true });
    try {
      await writeFile(partial, body, { flag: 'wx', flush: true });
      await rename(partial, file);
    } finally {
      await rm(partial, { force: true });
    }
    await flush(dirname(file));
  }

  async get(key: string): Promise<StoredFile | null> {
    const size = await this.size(key);
    return size === null ? null : { size, body: (await open(join(this.root, key))).createReadStream() };
  }

  async size(key: string): Promise<number | null> {
    return (await this.unlessMissing(stat(join(this.root, key))))?.size ?? null;
  }

  async tidy(folder: string): Promise<void> {
    for (const name of (await this.unlessMissing(readdir(join(this.root, folder)))) ?? [])
      if (name.startsWith(PARTIAL)) await rm(join(this.root, folder, name), { force: true });
  }

  async remove(folder: string): Promise<void> {
    await access(this.root);
    await rm(join(this.root, folder), { recursive: true, force: true });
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
