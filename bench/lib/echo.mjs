// The most that one Node process can accept through Fastify: no Nest, no guard, no log and no store.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import fastify from 'fastify';

const FILE = fileURLToPath(import.meta.url);

export async function startEcho() {
  const child = fork(FILE);
  const [url] = await once(child, 'message');
  return { url, pid: child.pid, stop: () => child.kill() && once(child, 'exit') };
}

if (process.argv[1] === FILE) {
  const server = fastify().post('/api/v1/builds', (request, reply) => void reply.code(202).send(request.body));
  process.send(await server.listen({ port: 0, host: '127.0.0.1' }));
  process.once('disconnect', () => process.exit());
}
