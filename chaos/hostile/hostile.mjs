import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const HOST = fileURLToPath(new URL('host.mjs', import.meta.url));

/** A name server that never answers. Give its address to the instances as CHAOS_NAME_SERVER. */
export async function startSilentNameServer() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${socket.address().port}`;
}

/** The hostile tenant. It has a process of its own, so that making its inputs delays no other caller. */
export class Hostile {
  /** With `sharesWith`, its controller serves that tenant too. */
  static async start({ sandbox, dist, instances, database }, sharesWith = []) {
    const options = JSON.stringify({
      dist,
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
