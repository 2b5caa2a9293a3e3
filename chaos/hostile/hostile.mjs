import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const HOST = fileURLToPath(new URL('host.mjs', import.meta.url));

/** Starts a name server that never answers, and gives the `env` and `nodeFlags` with which an instance uses it. */
export async function silentNameServer() {
  const socket = createSocket('udp4').unref();
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return {
    env: { CHAOS_NAME_SERVER: `127.0.0.1:${socket.address().port}` },
    nodeFlags: ['--import', new URL('../preload/names.mjs', import.meta.url).href],
  };
}

/** The hostile tenant. It has a process of its own, so that making its inputs delays no other caller. */
export class Hostile {
  /** With `sharesWith`, its controller serves that tenant too. */
  static async start({ sandbox, instances, database }, sharesWith = []) {
    const options = JSON.stringify({
      sharesWith,
      urls: instances.map(({ url }) => url),
      databasePid: database.process.pid,
    });
    const hostile = Object.assign(new Hostile(), {
      process: sandbox.spawn('hostile', [process.execPath, HOST, options], { ipc: true }),
    });
    await once(hostile.process, 'message');
    return hostile;
  }

  /**
   * Plays one of `INPUTS` at `scale` times its size. Gives `{name, got, statuses}`: what became of it in words, and the
   * status of each answer.
   */
  play(name, scale) {
    return this.#order({ name, scale });
  }

  /** Cancels all its builds, and gives the number of those that did not end. */
  async withdraw() {
    return (await this.#order({})).leftOpen;
  }

  async #order(order) {
    this.process.send(order);
    return (await once(this.process, 'message'))[0];
  }
}
