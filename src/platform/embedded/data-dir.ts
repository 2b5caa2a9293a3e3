import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { digest } from '../secrets';
import { type Environment, presentValues, Settings, StartError } from '../settings';
import { noteServers } from './addresses';
import type { ChildServer } from './child-server';
import { startMariaDb, startRedis } from './servers';

export interface Completed {
  environment: Environment;
  /** The file that holds the admin token, if it was made here. */
  adminTokenFile?: string;
  stop(): Promise<void>;
}

/** A listening socket is a lock that the system releases when its holder dies. */
async function lock(folder: string): Promise<Server> {
  const path = join(tmpdir(), `jsched-${digest(await realpath(folder))}.lock`);
  const probe = connect(path);
  const held = await once(probe, 'connect').catch(() => false);
  probe.destroy();
  if (held) throw new StartError(`JSCHED_DATA_DIR ${folder} is in use by another jsched. Stop it, or choose another.`);
  await rm(path, { force: true });
  const server = createServer((client) => client.destroy()).listen(path);
  await once(server, 'listening');
  return server;
}

async function madeOnce(file: string): Promise<string> {
  if (!existsSync(file)) await writeFile(file, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600 });
  return (await readFile(file, 'utf8')).trim();
}

/** Without DATABASE_URL and REDIS_URL, supplies private servers and secrets from JSCHED_DATA_DIR. */
export async function completeEnvironment(given: Environment): Promise<Completed> {
  const environment = presentValues(given);
  if (environment['DATABASE_URL'] || environment['REDIS_URL']) return { environment, stop: async () => {} };
  Settings.checkPresent(environment);

  const folder = resolve(environment['JSCHED_DATA_DIR'] ?? '.jsched');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const held = await lock(folder);
  const servers: ChildServer[] = [];
  const stop = async () => {
    await Promise.all(servers.map((server) => server.stop()));
    held.close();
  };
  try {
    const adminTokenFile = environment['JSCHED_ADMIN_TOKEN'] ? undefined : join(folder, 'admin-token');
    if (adminTokenFile) environment['JSCHED_ADMIN_TOKEN'] = await madeOnce(adminTokenFile);
    environment['JSCHED_SECRET_KEY'] ??= await madeOnce(join(folder, 'secret-key'));
    environment['JSCHED_OLD_SECRET_KEY'] ??= await readFile(join(folder, 'old-secret-key'), 'utf8').catch(() => '');
    for (const [name, start] of [
      ['REDIS_URL', startRedis],
      ['DATABASE_URL', startMariaDb],
    ] as const) {
      const server = await start(folder);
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
