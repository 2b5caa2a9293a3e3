import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { runningServers } from '../platform/embedded/addresses';
import { presentValues } from '../platform/settings';

export interface DataFolder {
  path: string;
  hasDatabase: boolean;
  /** The settings that a start takes from it. The two URLs are there only while its servers run. */
  supplies: Record<string, string>;
}

/** JSCHED_DATA_DIR as it is: nothing is made or started. Null if the stores are not private ones. */
export async function readDataFolder(given: Record<string, string>): Promise<DataFolder | null> {
  if (given['DATABASE_URL'] || given['REDIS_URL']) return null;
  const path = resolve(given['JSCHED_DATA_DIR'] ?? '.jsched');
  const read = (file: string) => readFile(join(path, file), 'utf8').catch(() => undefined);
  const supplies = presentValues({
    JSCHED_ADMIN_TOKEN: await read('admin-token'),
    JSCHED_SECRET_KEY: await read('secret-key'),
    JSCHED_OLD_SECRET_KEY: await read('old-secret-key'),
    ...(await runningServers(path)),
  });
  return { path, hasDatabase: existsSync(join(path, 'mariadb')), supplies };
}
