import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';

const given = new Set();

/** A port below the range that the system hands out, so that no connection takes it while its server is down. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    if (given.has(port)) continue;
    given.add(port);
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) {
      await once(server.close(), 'close');
      return port;
    }
  }
}

/** Whether something takes connections at `{path}` or `{host, port}`. */
export async function isListening(address) {
  const socket = connect(address);
  const connected = await once(socket, 'connect').catch(() => false);
  socket.destroy();
  return Boolean(connected);
}

/** An HTTP server on loopback. */
export async function startHttpServer(handle) {
  const server = createHttpServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
