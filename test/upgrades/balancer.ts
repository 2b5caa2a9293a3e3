import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { onCleanup } from '../support/cleanup';

const CHECK_MS = 100;

/** Takes turns among the instances whose last probe passed, over connections that it keeps. It never tries again. */
export async function startBalancer(urls: string[]) {
  const agent = new Agent({ keepAlive: true });
  const ready = new Set<string>();
  let turn = 0;
  const server = createServer((asked, answer) => {
    const target = [...ready][turn++ % ready.size];
    if (!target) return answer.writeHead(503).end('no instance is ready');
    const { method, headers } = asked;
    const onward = request(target + asked.url, { method, headers, agent }, (given) => {
      const { connection: _, 'keep-alive': __, ...passed } = given.headers;
      given.on('error', () => answer.destroy()).pipe(answer.writeHead(given.statusCode, passed));
    });
    onward.on('error', (error) => (answer.headersSent ? answer.destroy() : answer.writeHead(502).end(error.message)));
    return asked.pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const probing = urls.map(async (url) => {
    for (; server.listening; await delay(CHECK_MS)) {
      const answer = await fetch(`${url}/health/ready`).catch(() => undefined);
      await answer?.text().catch(() => undefined);
      ready[answer?.ok ? 'add' : 'delete'](url);
    }
  });
  onCleanup(async () => {
    server.close().closeAllConnections();
    agent.destroy();
    await Promise.all(probing);
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, ready };
}
