import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onCleanup } from './cleanup';

/** A proxy that waits for `before` ahead of each request, and lets `edit` change each JSON answer in place. Returns its address. */
export async function startInterceptingProxy(
  target: string,
  before: (method: string, path: string) => Promise<unknown>,
  edit?: (path: string, body) => void,
) {
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const forward = () =>
      incoming.pipe(
        request(target + url, { method, headers }, (answer) => {
          if (!edit || !answer.headers['content-type']?.includes('json'))
            return void answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
          const { 'content-length': _, ...rest } = answer.headers;
          const send = (body) => (
            edit(url, body),
            outgoing.writeHead(answer.statusCode, rest).end(JSON.stringify(body))
          );
          json(answer).then(send, () => outgoing.destroy());
        }).on('error', () => outgoing.destroy()),
      );
    before(method, url).then(forward, (error) => outgoing.writeHead(500).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
