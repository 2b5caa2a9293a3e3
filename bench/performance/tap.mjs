import { once } from 'node:events';
import { createServer } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { Pool } from 'undici';

/** A proxy in front of a controller. It counts the requests, and tells `onRequest` of each as it arrives. */
export async function startTap(target) {
  const { origin, pathname } = new URL(target);
  const pool = new Pool(origin);
  const tap = { requests: 0 };
  const forward = async (request, response) => {
    const { url: path, method, headers } = request;
    const answer = await pool.request({ path, method, headers, body: method === 'GET' ? null : request });
    await pipeline(answer.body, response.writeHead(answer.statusCode, answer.headers));
  };
  const server = createServer((request, response) => {
    tap.requests++;
    tap.onRequest?.({ path: request.url.split('?')[0] });
    forward(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close().closeAllConnections();
    return pool.destroy();
  };
  return Object.assign(tap, { url: `http://127.0.0.1:${server.address().port}${pathname.replace(/\/$/, '')}`, close });
}
