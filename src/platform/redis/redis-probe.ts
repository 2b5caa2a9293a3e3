import type { Socket } from 'node:net';
import { connect } from 'node:tls';
import { AbstractConnector, Redis, type RedisOptions } from 'ioredis';
import { tlsFault } from '../config/tls';
import { messageOf } from '../logging/log';

// ioredis listens for one error of a socket. A TLS socket may give two, and the second would end the process. Only here
// can the sockets that it opens to Sentinels be reached too.
const streams = new WeakMap<object, Socket>();
Object.defineProperty(AbstractConnector.prototype, 'stream', {
  configurable: true,
  get(this: object) {
    return streams.get(this);
  },
  set(this: object, stream: Socket) {
    streams.set(
      this,
      stream.on('error', () => undefined),
    );
  },
});

export class RedisFault extends Error {
  constructor(
    message: string,
    readonly cure: string,
    /** Waiting won't cure it. */
    readonly lasting = true,
  ) {
    super(message);
  }
}

/** A server that refuses our certificate says so and hangs up. Only a client that has written nothing is sure to read that. */
function silentHandshake({ host, port, path, tls }: RedisOptions, timeoutMs: number): Promise<unknown> {
  const socket = connect({ host, port, path, ...(typeof tls === 'object' && tls), timeout: timeoutMs }).resume();
  return new Promise((resolve) => {
    for (const event of ['error', 'timeout', 'close']) socket.on(event, resolve);
  }).finally(() => socket.destroy());
}

function faultOf(error: unknown, server: string, { tls }: RedisOptions): RedisFault {
  const words = messageOf(error).replace(/\.$/, '');
  const ofTls = tlsFault(error);
  if (ofTls) return new RedisFault(`${server}: ${ofTls.message}`, ofTls.cure);
  if (/^(NOAUTH|WRONGPASS)/.test(words)) {
    const login = server.startsWith('the Sentinel')
      ? 'the options sentinelUsername and sentinelPassword'
      : 'the user and the password';
    return new RedisFault(`${server} refuses the login (${words.split(' ')[0]})`, `Check ${login} in REDIS_URL.`);
  }
  const port = tls ? 'that the port is one for TLS' : 'that the port is not one for TLS, which needs rediss://';
  return new RedisFault(`${server}: ${words}`, `Check that it runs and can be reached from here, and ${port}.`, false);
}

/**
 * One try at the master, through Sentinel if need be, that fails with a `RedisFault`. ioredis itself keeps a Sentinel's
 * errors back. Each client is put in `clients`, for the caller to disconnect.
 */
export async function probeRedis(given: RedisOptions, timeoutMs: number, clients: Redis[]): Promise<Redis> {
  const reach = async <T>(server: string, options: RedisOptions, ask: (client: Redis) => Promise<T>): Promise<T> => {
    const once = { lazyConnect: true, retryStrategy: null, enableReadyCheck: false, disconnectTimeout: 0 };
    const client = new Redis({ ...options, ...once, connectTimeout: timeoutMs, commandTimeout: timeoutMs });
    clients.push(client);
    const errors: unknown[] = [];
    client.on('error', (error) => errors.push(error));
    try {
      await client.connect();
      return await ask(client);
    } catch (error) {
      const cause = errors[0] ?? error;
      const wasCut = options.tls && /ECONNRESET|EPIPE|Connection is closed/.test(messageOf(cause));
      const alert = wasCut && (await silentHandshake(options, timeoutMs / 2));
      throw faultOf(tlsFault(alert) ? alert : cause, server, options);
    }
  };
  const pinged = (client: Redis) => client.ping().then(() => client);
  const { sentinels, name = '', sentinelUsername, sentinelPassword, ...master } = given;
  if (!sentinels) return reach(given.path ?? `${given.host}:${given.port}`, given, pinged);

  const login = { username: sentinelUsername, password: sentinelPassword, tls: given.sentinelTLS };
  const asking = sentinels.map(async ({ host, port }) => {
    const server = `the Sentinel ${host}:${port}`;
    const ask = (client: Redis) => client.call('SENTINEL', 'get-master-addr-by-name', name);
    const address = (await reach(server, { host, port, ...login }, ask)) as [string, string] | null;
    if (!address) throw new RedisFault(`${server} knows no master "${name}"`, 'Correct its name in REDIS_URL.');
    return address;
  });
  const [host, port] = await Promise.any(asking).catch(({ errors }: { errors: RedisFault[] }) =>
    Promise.reject(errors.find(({ lasting }) => lasting) ?? errors[0]),
  );
  return reach(`the master ${host}:${port}`, { ...master, host, port: Number(port) }, pinged);
}
