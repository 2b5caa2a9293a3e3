import { json } from 'node:stream/consumers';
import { replaceBody, startProxy } from '../../rig/proxy.mjs';
import { onCleanup } from './cleanup';

/** A proxy that waits for `before` ahead of each request, and lets `edit` change each JSON answer in place. Returns its address. */
export async function startInterceptingProxy(
  target: string,
  before: (method: string, path: string) => Promise<unknown>,
  edit?: (path: string, body) => void,
) {
  const proxy = await startProxy(target, {
    before: ({ method, url }, response) =>
      before(method, url).catch((error) => response.writeHead(500).end(String(error))),
    async after({ url }, response, answer) {
      if (!edit || !answer.headers['content-type']?.includes('json')) return;
      const body = await json(answer);
      edit(url, body);
      replaceBody(response, answer, JSON.stringify(body));
    },
  });
  onCleanup(proxy.close);
  return proxy.url;
}
