import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { startChild } from '../../src/platform/embedded/child-server';
import { startMariaDb } from '../../src/platform/embedded/servers';
import { onCleanup, temporaryFolder } from './cleanup';
import { fastestFolder } from './global-setup';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A Redis or a Sentinel for one test, from the lines of its file. `admin` reaches it by a socket. */
export async function startOwnRedis(lines: string[], { sentinel = false } = {}) {
  const folder = await temporaryFolder();
  const [file, socket] = [join(folder, 'redis.conf'), join(folder, 'socket')];
  await writeFile(file, ['port 0', 'bind 127.0.0.1', `unixsocket ${socket}`, `dir ${folder}`, ...lines].join('\n'));
  const command = ['redis-server', file, ...(sentinel ? ['--sentinel'] : ['--save', ''])];
  const stop = await startChild(command, socket, join(folder, 'log'));
  onCleanup(stop);
  const admin = new Redis({ path: socket, lazyConnect: true, enableReadyCheck: false }).on('error', () => undefined);
  onCleanup(() => admin.disconnect());
  return { url: `redis://localhost?socket=${encodeURIComponent(socket)}`, admin, stop };
}

/** A MariaDB for one file of tests, on a port and a socket, whose settings and users they may change. */
export function ownMariaDb(optionsIn: (folder: string) => Promise<string[]> | string[]) {
  const server = { url: '', port: 0 };
  let [folder, stop] = ['', async () => {}];
  beforeAll(async () => {
    folder = await mkdtemp(join(await fastestFolder(), 'jsched-test-'));
    const [options, port] = [await optionsIn(folder), await freePort()];
    const started = await startMariaDb(folder, [`--port=${port}`, '--bind-address=127.0.0.1', ...options]);
    Object.assign(server, { url: started.url, port });
    ({ stop } = started);
  });
  afterAll(async () => {
    await stop();
    await rm(folder, { recursive: true });
  });
  return server;
}
