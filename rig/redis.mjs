import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { until } from '../wait.mjs';

const MASTER = 'jsched';

async function ask(port, ...command) {
  const client = new Redis({ host: '127.0.0.1', port, protocol: 2, retryStrategy: null, commandTimeout: 2000 });
  client.on('error', () => undefined);
  try {
    return await client.call(...command);
  } finally {
    client.disconnect();
  }
}

/** Sentinel answers with names and values in turn. */
const field = (list, name) => list[list.indexOf(name) + 1];

export class RedisServer {
  constructor(sandbox, name, port) {
    Object.assign(this, { sandbox, name, port, url: `redis://127.0.0.1:${port}` });
  }

  async start(master) {
    const { sandbox, name, port } = this;
    const settings = { port, bind: '127.0.0.1', dir: sandbox.directory(name), save: '', 'repl-diskless-sync-delay': 0 };
    this.process = sandbox.spawn(name, [
      'redis-server',
      ...Object.entries(settings).flatMap(([key, value]) => [`--${key}`, String(value)]),
      ...(master ? ['--replicaof', '127.0.0.1', String(master.port)] : []),
    ]);
    await until(name, () => this.ask('PING'), 10);
  }

  ask(...command) {
    return ask(this.port, ...command);
  }
}

/** A master, its replica and a Sentinel. */
export class RedisGroup {
  static async create(sandbox) {
    const first = new RedisServer(sandbox, 'redis-1', await sandbox.port());
    const second = new RedisServer(sandbox, 'redis-2', await sandbox.port());
    await first.start();
    await second.start(first);
    // Sentinel asks for replicas only every 10 s, so the first time must find it.
    await until('the replica', async () => (await second.ask('ROLE')).includes('connected'));
    const port = await sandbox.port();
    const file = join(sandbox.directory('sentinel'), 'sentinel.conf');
    const lines = [
      `port ${port}`,
      'bind 127.0.0.1',
      `sentinel monitor ${MASTER} 127.0.0.1 ${first.port} 1`,
      `sentinel down-after-milliseconds ${MASTER} 2500`,
      `sentinel failover-timeout ${MASTER} 3000`,
    ];
    writeFileSync(file, `${lines.join('\n')}\n`);
    sandbox.spawn('sentinel', ['redis-server', file, '--sentinel']);
    const group = new RedisGroup([first, second], port);
    await group.settled();
    return group;
  }

  constructor(servers, sentinelPort) {
    Object.assign(this, { servers, sentinelPort, url: `redis+sentinel://127.0.0.1:${sentinelPort}/${MASTER}` });
  }

  /** The master, if Sentinel finds it well and is not replacing it. */
  async master() {
    const state = await ask(this.sentinelPort, 'SENTINEL', 'MASTER', MASTER);
    const server = this.servers.find(({ port }) => port === Number(field(state, 'port')));
    return field(state, 'flags') === 'master' ? server : undefined;
  }

  /** Returns the master once there is one, with the other server following it. */
  settled() {
    return until('a Redis master', async () => {
      const master = await this.master();
      if (!master) return undefined;
      // Sentinel would see to both itself, but only after many seconds.
      await master.ask('REPLICAOF', 'NO', 'ONE');
      await this.servers.find((server) => server !== master).ask('REPLICAOF', '127.0.0.1', master.port);
      return master;
    });
  }
}
