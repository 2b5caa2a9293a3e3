import { access, constants, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { UploadDto } from '../../../builds/files/files.api';
import { Failure } from '../../../platform/commands/failure';
import { unreadableFile } from '../../../platform/commands/files';
import type { ApiClient } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import type { Pairs } from '../../flags/flags';

async function sizeOfFile(path: string): Promise<number> {
  const found = await access(path, constants.R_OK)
    .then(() => stat(path))
    .catch((error: unknown) => Promise.reject(unreadableFile(path, error)));
  if (found.isDirectory()) throw unreadableFile(path, { code: 'EISDIR' });
  if (!found.isFile())
    throw new Failure(`${path} is a pipe or a device, which can't be sent again. Save it as a file.`);
  return found.size;
}

/** Uploads the file of each parameter, and gives the `files` of a submission. None is sent unless all can be read. */
export async function uploadFiles(api: ApiClient, paths: Pairs, retryFor: number): Promise<Pairs> {
  const files = await Promise.all(
    Object.entries(paths).map(async ([parameter, path]) => ({ parameter, path, size: await sizeOfFile(path) })),
  );
  const ids: [string, string][] = [];
  for (const { parameter, ...file } of files) {
    const request = { query: { name: basename(file.path) }, file, retryFor };
    const { id } = await api.post<UploadDto>('/uploads', request).catch((error: unknown) => {
      if (error instanceof ApiError) error.message = `${file.path} was not uploaded. ${error.message}`;
      throw error;
    });
    ids.push([parameter, id]);
  }
  return Object.fromEntries(ids);
}
