import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { from, lastValueFrom, type Observable } from 'rxjs';
import type { CallerRequest } from './caller';
import { Problem } from './problem';

/** How many responses of one route a token may have being built or unread. */
export const RESPONSES_AT_ONCE = 4;

type Release = () => void;

/** For each key, how many slots are taken, and who waits for one. */
type SlotsByKey = Map<string, { taken: number; waiting: (() => void)[] }>;
const slotsOfServer = new WeakMap<FastifyInstance['server'], SlotsByKey>();

async function take(slotsByKey: SlotsByKey, key: string, most: number): Promise<Release> {
  const slots = slotsByKey.get(key) ?? { taken: 0, waiting: [] };
  slotsByKey.set(key, slots);
  if (slots.taken < most) slots.taken++;
  else await new Promise<void>((resolve) => slots.waiting.push(resolve));
  return () => {
    const next = slots.waiting.shift();
    if (next) next();
    else if (--slots.taken === 0) slotsByKey.delete(key);
  };
}

/** Resolves once the response has left the process, or its caller has gone. */
function sentOrClosed({ raw, request }: FastifyReply): Promise<void> {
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
 * Waits until fewer than `most` responses with this key are in memory. Call the returned function when the response is
 * built. The slot then stays taken until the caller has read it.
 */
export async function acquireResponseSlot(reply: FastifyReply, key: string, most: number): Promise<Release> {
  const { server } = reply.server;
  const slotsByKey: SlotsByKey = slotsOfServer.get(server) ?? new Map();
  slotsOfServer.set(server, slotsByKey);
  const release = await take(slotsByKey, key, most);
  if (!reply.request.raw.socket.destroyed) return () => void sentOrClosed(reply).then(release);
  release();
  throw new Problem(408, 'invalid', 'The connection was closed before the request had its turn.');
}

/** Builds a response that may be large. A caller who asks for many, or reads none, then takes little memory and few connections. */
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
