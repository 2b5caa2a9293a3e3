import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';

const SILENT_MS = 60_000;

const slowRequests = new WeakMap<Duplex, IncomingMessage>();

/** Lets a known caller's body take as long as it needs, while it keeps arriving. */
export function allowSlowBody(request: IncomingMessage): void {
  slowRequests.set(request.socket, request);
  request.setTimeout(SILENT_MS);
}

/** Node has one `requestTimeout` for all requests, and leaves it to the listeners of `clientError` to enforce it. */
export function spareSlowBodies(server: Server): void {
  const listeners = server.listeners('clientError');
  server.removeAllListeners('clientError').on('clientError', (error: NodeJS.ErrnoException, socket) => {
    if (error.code === 'ERR_HTTP_REQUEST_TIMEOUT' && slowRequests.get(socket)?.complete === false) return;
    for (const listener of listeners) listener(error, socket);
  });
}
