import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { artifactsIn } from '../config/artifact-settings';
import { type Environment, presentValues, Settings, StartError } from '../config/settings';
import { isFullAt } from '../util/free-space';
import { noteServers } from './addresses';
import type { ChildServer } from './child-server';
import { dataFolderOf, fullDisk, MAKE_ROOM, SECRET_FILES } from './data-folder';
import { lockDataFolder } from './data-folder-lock';
import { databaseIn, serverPrograms, startMariaDb, startRedis } from './servers';

export interface CompletedEnvironment {
  environment: Environment;
  /** The file that holds the admin token, if it was made here. */
  adminTokenFile?: string;
  stop(): Promise<void>;
}

/** An empty file is what an interrupted first start leaves. */
async function readOrCreateSecret(file: string): Promise<string> {
  const kept = existsSync(file) ? (await readFile(file, 'utf8')).trim() : '';
  if (kept) return kept;
  const made = randomBytes(32).toString('hex');
  await writeFile(file, `${made}\n`, { mode: 0o600, flush: true });
  return made;
}

/** Root could use another user's data, and would leave files in it that the owner can't open. */
async function checkOwner(folder: string): Promise<void> {
  const owner = (await stat(databaseIn(folder)).catch(() => undefined))?.uid;
  if (owner !== undefined && owner !== process.getuid?.())
    throw new StartError(`The data in JSCHED_DATA_DIR ${folder} belongs to the user ${owner}. Run this as that user.`);
}

async function supplyFrom(folder: string, environment: Environment): Promise<CompletedEnvironment> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await checkOwner(folder);
  const lock = await lockDataFolder(folder);
  const servers: ChildServer[] = [];
  const stop = async () => {
    await Promise.all(servers.map((server) => server.stop()));
    await lock.release();
  };
  try {
    const adminTokenFile = environment['JSCHED_ADMIN_TOKEN'] ? undefined : join(folder, SECRET_FILES.token);
    if (adminTokenFile) environment['JSCHED_ADMIN_TOKEN'] = await readOrCreateSecret(adminTokenFile);
    environment['JSCHED_SECRET_KEY'] ??= await readOrCreateSecret(join(folder, SECRET_FILES.key));
    environment['JSCHED_OLD_SECRET_KEY'] ??= await readFile(join(folder, SECRET_FILES.oldKey), 'utf8').catch(() => '');
    environment['JSCHED_ARTIFACT_DEFAULT_DIR'] ??= artifactsIn(folder);
    for (const [name, start] of [
      ['REDIS_URL', () => startRedis(folder, lock.sockets)],
      ['DATABASE_URL', () => startMariaDb(folder, undefined, lock.sockets)],
    ] as const) {
      const server = await start();
      servers.push(server);
      environment[name] = server.url;
    }
    await noteServers(folder, environment);
    return { environment, adminTokenFile, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Without DATABASE_URL and REDIS_URL, supplies private servers, secrets and an artifact store from JSCHED_DATA_DIR. */
export async function completeEnvironment(given: Environment): Promise<CompletedEnvironment> {
  const environment = presentValues(given);
  const folder = dataFolderOf(environment);
  if (!folder) return { environment, stop: async () => {} };
  Settings.checkPresent(environment);
  serverPrograms();
  return supplyFrom(folder, environment).catch(async (error: NodeJS.ErrnoException) => {
    if (await isFullAt(folder)) throw new StartError(`${fullDisk(folder)} ${MAKE_ROOM}`);
    if (!error.syscall) throw error;
    throw new StartError(`JSCHED_DATA_DIR must be a folder whose files are this user's: ${error.message}`);
  });
}
