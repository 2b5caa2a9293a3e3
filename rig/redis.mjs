import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { freePort, isListening } from './net.mjs';
import { waitFor } from './wait.mjs';

const MASTER = 'jsched';

/** A Redis or a Sentinel. It listens on a socket, and on loopback too if it is given a `port`. `lines` go in its file. */
export class RedisServer {
  static async start(sandbox, options = {}, master) {
    const server = new RedisServer(sandbox, options);
    await server.start(master);
    return server;
  }

  constructor(sandbox, { name = 'redis', port = 0, lines = [], sentinel = false }) {
    Object.assign(this, { sandbox, name, port, lines, sentinel, socket: join(sandbox.directory(name), 'socket') });
    this.url = port ? `redis://127.0.0.1:${port}` : `redis://localhost?socket=${encodeURIComponent(this.socket)}`;
  }

  /** Also starts it again after its process has ended. With a `master`, it is that server's replica. */
  async start(master) {
    const { sandbox, name, port, socket, lines, sentinel } = this;
    const folder = sandbox.directory(name);
    const file = join(folder, 'redis.conf');
    const common = [`port ${port}`, 'bind 127.0.0.1', `unixsocket "${socket}"`, `dir "${folder}"`];
    writeFileSync(file, [...common, ...lines, ...(master ? [`replicaof 127.0.0.1 ${master.port}`] : [])].join('\n'));
    const command = ['redis-server', file, ...(sentinel ? ['--sentinel'] : ['--save', ''])];
    this.process = await sandbox.startServer(name, command, () => isListening({ path: socket }));
  }

  /** Runs `work` with a client that lasts no longer. */
  async withClient(work) {
    const client = new Redis({ path: this.socket, protocol: 2, retryStrategy: null, commandTimeout: 2000 });
    client.on('error', () => undefined);
    return work(client).finally(() => client.disconnect());
  }

  ask(...command) {
    return this.withClient((client) => client.call(...command));
  }
}

/** Sentinel answers with names and values in turn. */
const field = (list, name) => list[list.indexOf(name) + 1];

/** A master, its replica and a Sentinel. */
export class RedisGroup {
  static async start(sandbox) {
    const optionsOf = async (name) => ({ name, port: await freePort(), lines: ['repl-diskless-sync-delay 0'] });
    const first = await RedisServer.start(sandbox, await optionsOf('redis-1'));
    const second = await RedisServer.start(sandbox, await optionsOf('redis-2'), first);
    // Sentinel asks for replicas only every 10 s, so the first time must find it.
    await waitFor('the replica', async () => (await second.ask('ROLE')).includes('connected'));
    const lines = [
      `sentinel monitor ${MASTER} 127.0.0.1 ${first.port} 1`,
      `sentinel down-after-milliseconds ${MASTER} 2500`,
      `sentinel failover-timeout ${MASTER} 3000`,
    ];
    const sentinel = await RedisServer.start(sandbox, {
      name: 'sentinel',
      port: await freePort(),
      lines,
      sentinel: true,
    });
    const group = new RedisGroup([first, second], sentinel);
    await group.settled();
    return group;
  }

  constructor(servers, sentinel) {
    Object.assign(this, { servers, sentinel, url: `redis+sentinel://127.0.0.1:${sentinel.port}/${MASTER}` });
  }

  /** The master, if Sentinel finds it well and is not replacing it. */
  async master() {
    const state = await this.sentinel.ask('SENTINEL', 'MASTER', MASTER);
    const server = this.servers.find(({ port }) => port === Number(field(state, 'port')));
    return field(state, 'flags') === 'master' ? server : undefined;
  }

  /** Returns the master once there is one, with the other server following it. */
  settled() {
    return waitFor('a Redis master', async () => {
      const master = await this.master();
      if (!master) return undefined;
      // Sentinel would see to both itself, but only after many seconds.
      await master.ask('REPLICAOF', 'NO', 'ONE');
      await this.servers.find((server) => server !== master).ask('REPLICAOF', '127.0.0.1', master.port);
      return master;
    });
  }
}
