import { Redis } from 'ioredis';
import { MariaDb } from '../../rig/mariadb.mjs';
import { freePort } from '../../rig/net.mjs';
import { RedisServer } from '../../rig/redis.mjs';
import { Sandbox } from '../../rig/sandbox.mjs';
import { newSandbox, onCleanup } from './cleanup';
import { fastestFolder } from './global-setup';

export { freePort };

/** A Redis or a Sentinel for one test, from the lines of its file. `admin` reaches it by a socket. */
export async function startOwnRedis(lines: string[], { sentinel = false } = {}) {
  const server = await RedisServer.start(newSandbox(), { lines, sentinel });
  const admin = new Redis({ path: server.socket, lazyConnect: true, enableReadyCheck: false });
  admin.on('error', () => undefined);
  onCleanup(() => admin.disconnect());
  return { url: server.url, admin, stop: () => server.process.end('SIGTERM') };
}

/** A MariaDB for one file of tests, on a port and a socket, whose settings and users they may change. */
export function ownMariaDb(flagsIn: (folder: string) => Promise<string[]> | string[]) {
  const server = { url: '', port: 0 };
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = new Sandbox(await fastestFolder());
    server.port = await freePort();
    server.url = (await MariaDb.start(sandbox, { port: server.port, flags: await flagsIn(sandbox.folder) })).socketUrl;
  });
  afterAll(() => sandbox.close());
  return server;
}
