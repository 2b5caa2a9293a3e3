import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { from, lastValueFrom, type Observable } from 'rxjs';
import type { CallerRequest } from './caller';
import { Problem } from './problem';

/** How many answers of one route a token may have in the making or unread. */
export const RESPONSES_AT_ONCE = 4;

type Release = () => void;

/** For each key, how many have their turn, and who waits for one. */
type Lines = Map<string, { taken: number; waiting: (() => void)[] }>;
const linesOf = new WeakMap<FastifyInstance['server'], Lines>();

async function take(lines: Lines, key: string, most: number): Promise<Release> {
  const line = lines.get(key) ?? { taken: 0, waiting: [] };
  lines.set(key, line);
  if (line.taken < most) line.taken++;
  else await new Promise<void>((resolve) => line.waiting.push(resolve));
  return () => {
    const next = line.waiting.shift();
    if (next) next();
    else if (--line.taken === 0) lines.delete(key);
  };
}

/** Resolves once the answer has left the process, or its caller has gone. */
function departed({ raw, request }: FastifyReply): Promise<void> {
  const { socket } = request.raw;
  if (raw.destroyed || socket.destroyed) return Promise.resolve();
  return new Promise((resolve) => {
    const end = () => {
      socket.off('close', end);
      resolve();
    };
    // An answer that waits behind another on its connection hears nothing of that connection's end.
    socket.once('close', end);
    raw.once('close', end);
  });
}

/**
 * Waits until fewer than `most` answers with this key are in memory. Call what it returns when the answer is made: the
 * turn then lasts until that has been read.
 */
export async function acquireResponseSlot(reply: FastifyReply, key: string, most: number): Promise<Release> {
  const { server } = reply.server;
  const lines: Lines = linesOf.get(server) ?? new Map();
  linesOf.set(server, lines);
  const release = await take(lines, key, most);
  if (!reply.request.raw.socket.destroyed) return () => void departed(reply).then(release);
  release();
  throw new Problem(408, 'invalid', 'The connection was closed before the request had its turn.');
}

/** Makes an answer that may be large. So a caller who asks for many, or reads none, takes little memory and few connections. */
export async function withResponseSlot<T>(reply: FastifyReply, make: () => Promise<T>): Promise<T> {
  const { caller, routeOptions } = reply.request as CallerRequest;
  const made = await acquireResponseSlot(reply, `${caller?.tokenId} ${routeOptions.url}`, RESPONSES_AT_ONCE);
  return make().finally(made);
}

/** `Route` puts this on the routes that answer with a list. */
@Injectable()
export class ResponseLimitInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return from(
      withResponseSlot(context.switchToHttp().getResponse<FastifyReply>(), () => lastValueFrom(next.handle())),
    );
  }
}
