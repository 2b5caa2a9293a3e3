import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from './net.mjs';

/** A TCP relay in front of a server, by which its clients can lose it. They use `url` in place of the server's URL. */
export class Relay {
  /** `open`, `frozen` (it passes nothing on) or `refusing` (it hangs up). */
  mode = 'open';
  /** Asked about all that a client sends. After a yes, that connection gets no more answers. */
  dropsAnswerTo = (_sent, _connection) => false;
  /** Whether a connection whose answer was dropped is closed, or stays open and silent. */
  hangsUp = true;
  rewrite = (sent, _connection) => sent;
  #sockets = new Set();
  #server = createServer((client) => this.#relay(client));
  #target;

  static async start(serverUrl) {
    const [relay, url] = [new Relay(), new URL(serverUrl)];
    const path = url.searchParams.get('socket');
    relay.#target = path ? { path } : { host: url.hostname, port: Number(url.port) };
    url.host = `127.0.0.1:${await freePort()}`;
    url.searchParams.delete('socket');
    relay.url = url.href;
    await relay.listen();
    return relay;
  }

  async listen() {
    await once(this.#server.listen(Number(new URL(this.url).port), '127.0.0.1'), 'listening');
  }

  /** Hangs up, and refuses connections until `listen`, as a server that is gone does. */
  close() {
    this.#hangUp();
    this.#server.close();
  }

  set(mode) {
    this.mode = mode;
    if (mode !== 'frozen') this.#hangUp();
  }

  #hangUp() {
    for (const socket of this.#sockets) socket.destroy();
  }

  #relay(client) {
    if (this.mode === 'refusing') return void client.destroy();
    const server = connect(this.#target);
    let dropAnswer = false;
    client.on('data', (bytes) => {
      if (this.mode !== 'open') return;
      dropAnswer ||= this.dropsAnswerTo(bytes.toString(), client);
      if (!client.destroyed) server.write(this.rewrite(bytes, client));
    });
    server.on('data', (bytes) => {
      if (dropAnswer && this.hangsUp) client.destroy();
      if (!dropAnswer && this.mode === 'open') client.write(bytes);
    });
    for (const [one, other] of [
      [client, server],
      [server, client],
    ]) {
      this.#sockets.add(one);
      one.setNoDelay().on('error', () => undefined);
      one.on('close', () => (this.#sockets.delete(one), other.destroy()));
    }
  }
}
