import { addAbortSignal, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { FastifyInstance } from 'fastify';

/** How long the rest of a refused body is taken and thrown away. */
const DISCARD_MS = 30_000;

/**
 * A client that is still sending when its connection closes sees a broken pipe, and not the refusal. So the whole answer
 * leaves at once, but it ends only when the request has.
 */
export function answerBeforeBodyEnds(server: FastifyInstance): void {
  server.addHook('onSend', ({ raw, headers }, reply, payload, done) => {
    const hasBody = Number(headers['content-length']) > 0 || headers['transfer-encoding'];
    if (!hasBody || raw.complete || typeof payload !== 'string') return done();
    async function* answer() {
      yield payload;
      await finished(addAbortSignal(AbortSignal.timeout(DISCARD_MS), raw).resume()).catch(() => undefined);
    }
    reply.header('content-length', Buffer.byteLength(payload));
    done(null, Readable.from(answer()));
  });
}
