import { Readable } from 'node:stream';
import { setImmediate as nextTurnOfEventLoop } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { KB, MB, sizeOf } from '../../platform/util/sizes';

const PIECE_BYTES = 64 * KB;
/** A caller who takes nothing of an answer for this long is cut off, which frees what it holds. */
export const UNREAD_MS = 60_000;

export function cutOffIdleReaders(server: FastifyInstance): void {
  server.addHook('onSend', (_request, reply, payload, done) => {
    if (payload instanceof Readable || (typeof payload === 'string' && payload.length > PIECE_BYTES))
      reply.raw.setTimeout(UNREAD_MS);
    done();
  });
}

/** Text that is made only as fast as it is read, and with pauses for other requests. */
export function textStream(parts: Iterable<string>): Readable {
  async function* pieces() {
    let piece = '';
    for (const part of parts) {
      if ((piece += part).length < PIECE_BYTES) continue;
      yield piece;
      piece = '';
      await nextTurnOfEventLoop();
    }
    yield piece;
  }
  return Readable.from(pieces(), { objectMode: false });
}

function* jsonParts(value: unknown, indent: string, margin: string): Generator<string> {
  if (!value || typeof value !== 'object' || sizeOf(value, PIECE_BYTES) <= PIECE_BYTES)
    return yield (JSON.stringify(value, null, indent) ?? 'null').replaceAll('\n', margin);
  const isList = Array.isArray(value);
  let before = isList ? '[' : '{';
  for (const [key, inner] of isList ? value.entries() : Object.entries(value)) {
    if (inner === undefined && !isList) continue;
    yield `${before}${margin}${indent}${isList ? '' : `${JSON.stringify(key)}:${indent && ' '}`}`;
    yield* jsonParts(inner, indent, margin + indent);
    before = ',';
  }
  yield before === '{' ? '{}' : margin + (isList ? ']' : '}');
}

/** What `JSON.stringify` gives for plain data, as a stream if that is long. */
export const jsonText = (value: unknown, indent = ''): string | Readable =>
  sizeOf(value, MB) <= MB ? JSON.stringify(value, null, indent) : textStream(jsonParts(value, indent, indent && '\n'));
