import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Environment, presentValues } from '../config/settings';
import { runningServers } from './addresses';
import { databaseIn } from './servers';

export interface DataFolder {
  path: string;
  hasDatabase: boolean;
  /** The settings that a start takes from the folder. The two URLs are there only while the private servers run. */
  supplies: Record<string, string>;
}

export const SECRET_FILES = {
  token: 'admin-token',
  key: 'secret-key',
  oldKey: 'old-secret-key',
  formerKeys: 'former-keys',
};

export const fullDisk = (folder: string): string => `The disk of JSCHED_DATA_DIR ${folder} is full.`;
export const MAKE_ROOM = 'Make room on it, or enlarge it.';

/** JSCHED_DATA_DIR. Null if the stores are not private ones. */
export function dataFolderOf(environment: Environment): string | null {
  const { DATABASE_URL, REDIS_URL, JSCHED_DATA_DIR = '.jsched' } = presentValues(environment);
  return DATABASE_URL || REDIS_URL ? null : resolve(JSCHED_DATA_DIR);
}

/** Reads the folder without creating or starting anything. */
export async function readDataFolder(path: string): Promise<DataFolder> {
  const read = (file: string) => readFile(join(path, file), 'utf8').catch(() => undefined);
  const supplies = presentValues({
    JSCHED_ADMIN_TOKEN: await read(SECRET_FILES.token),
    JSCHED_SECRET_KEY: await read(SECRET_FILES.key),
    JSCHED_OLD_SECRET_KEY: await read(SECRET_FILES.oldKey),
    ...(await runningServers(path)),
  });
  return { path, hasDatabase: existsSync(databaseIn(path)), supplies };
}
