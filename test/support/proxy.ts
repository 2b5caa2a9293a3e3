import type { ServerResponse } from 'node:http';
import { startProxy } from '../../rig/proxy.mjs';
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
  const { url, close } = await startProxy(jenkins.url, {
    before: (request, response) => (proxy.trickles(request.url) ? trickle(response) : proxy.before(request.url)),
    after: async (request, response) => (await proxy.after(request.url)) === 'drop' && response.destroy(),
  });
  onCleanup(close);
  bodyOf(await api.put(`/controllers/${name}`, accessTo({ url, token: jenkins.token })));
  return proxy;
}
