import { createHash } from 'node:crypto';
import { createWriteStream, existsSync, statSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { ArtifactPage } from '../../../builds/artifacts/artifacts.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { type ApiClient, route } from '../../client/api-client';

/* Downloads a build's artifacts to local files. */

/**
 * The local file for an artifact. A build chooses the paths, so none may leave the folder or replace a file unasked.
 */
export function downloadTarget(folder: string, path: string, overwrite = false): string {
  const file = join(folder, path);
  const inside = relative(folder, file);
  if (isAbsolute(inside) || inside.split(sep)[0] === '..')
    throw new Failure(`The artifact "${path}" would land outside ${folder}.`);
  if (!overwrite && existsSync(file))
    throw new Failure(`${file} exists. Add --overwrite, or name another folder with --to.`, EXIT.conflict);
  return file;
}

/** The file appears only when it is complete, and matches the digest that comes with a stored one. */
export async function download(api: ApiClient, from: string, file: string, what: string): Promise<void> {
  const partial = join(dirname(file), `.jsched-${process.pid}.part`);
  await api.exchange('GET', from, {}, async (response) => {
    try {
      await mkdir(dirname(file), { recursive: true });
      const hash = createHash('sha256');
      await pipeline(
        response.on('data', (piece: Buffer) => hash.update(piece)),
        createWriteStream(partial),
      );
      const digest = /sha-256=:([^:]+):/.exec(String(response.headers['repr-digest']))?.[1];
      if (digest && digest !== hash.digest('base64'))
        throw new Failure(`${what} is not what was stored: its SHA-256 differs.`, EXIT.fault);
      await rename(partial, file);
    } catch (error) {
      response.destroy();
      if (existsSync(partial)) await rm(partial);
      const { syscall, message } = error as NodeJS.ErrnoException;
      throw syscall ? new Failure(`${file} can't be written: ${message}.`, EXIT.fault) : error;
    }
  });
}

/** The paths of all of a build's artifacts. Those in the store come first, as the controller may be unreachable. */
export async function allArtifactPaths(api: ApiClient, id: string): Promise<string[]> {
  const { items, copy } = await api.get<ArtifactPage>(route`/builds/${id}/artifacts`);
  if (copy && items.length < (copy.files ?? 1) && (copy.files !== null || copy.reason)) {
    const advice = items.length > 0 ? ` Name those that "jsched builds artifacts ${id}" lists.` : '';
    throw new Failure(`Not all artifacts of build ${id} can be listed now. ${copy.reason ?? ''}${advice}`, EXIT.fault);
  }
  return items.toSorted((a, b) => Number(b.state === 'copied') - Number(a.state === 'copied')).map(({ path }) => path);
}

/** Two paths that differ only by case are one file on some disks, and the second must not replace the first. */
export async function downloadAll(api: ApiClient, id: string, items: { path: string; file: string }[]): Promise<void> {
  const written = new Map<bigint, string>();
  for (const { path, file } of items) {
    const sameFile = existsSync(file) && written.get(statSync(file, { bigint: true }).ino);
    if (sameFile)
      throw new Failure(`"${path}" and "${sameFile}" are one file on this disk. Download each by name.`, EXIT.conflict);
    await download(api, route`/builds/${id}/artifacts/${path}`, file, `The artifact "${path}"`);
    written.set(statSync(file, { bigint: true }).ino, path);
  }
}
