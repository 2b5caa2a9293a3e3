import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { accessTo, type Api, bodyOf, startJenkins } from './api';
import { onCleanup } from './cleanup';

/**
 * Registers a simulated Jenkins behind a proxy, which can let chosen answers trickle in and never end. It passes a
 * request on once `before` has resolved, and its answer once `after` has. If `after` gives `drop`, it hangs up.
 */
export async function addProxiedController(api: Api, name: string) {
  const jenkins = await startJenkins();
  const proxy = {
    jenkins,
    trickling: 0,
    trickles: (_url: string) => false,
    before: async (_url: string): Promise<unknown> => null,
    after: async (_url: string): Promise<unknown> => null,
  };
  const trickle = (answer: ServerResponse) => {
    answer.writeHead(200, { 'content-type': 'multipart/form-data; boundary=b' });
    answer.write('--b\r\nContent-Disposition: form-data; name="text"\r\n\r\n');
    const timer = setInterval(() => answer.write('a line\n'.repeat(200)), 100);
    proxy.trickling++;
    answer.on('close', () => {
      clearInterval(timer);
      proxy.trickling--;
    });
  };
  const forward = async (asked: IncomingMessage, answer: ServerResponse) => {
    await proxy.before(asked.url);
    const { method, headers } = asked;
    const pass = async (given: IncomingMessage) => {
      if ((await proxy.after(asked.url)) === 'drop') answer.destroy();
      else given.pipe(answer.writeHead(given.statusCode, given.headers));
    };
    const onward = request(jenkins.url + asked.url, { method, headers }, (given) => void pass(given));
    asked.pipe(onward.on('error', () => answer.destroy()));
  };
  const server = createServer((asked, answer) =>
    proxy.trickles(asked.url) ? trickle(answer) : void forward(asked, answer),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  bodyOf(await api.put(`/controllers/${name}`, accessTo({ url, token: jenkins.token })));
  return proxy;
}
