import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onCleanup } from './cleanup';

/** A proxy that waits for `before` ahead of each request. Returns its address. */
export async function startInterceptingProxy(
  target: string,
  before: (method: string, path: string) => Promise<unknown>,
) {
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const forward = () =>
      incoming.pipe(
        request(target + url, { method, headers }, (answer) =>
          answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    before(method, url).then(forward, (error) => outgoing.writeHead(500).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
