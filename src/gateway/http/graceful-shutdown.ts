import type { Socket } from 'node:net';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';

/** How often the connections that have fallen idle are closed, once no new one is taken. */
const SWEEP_MS = 100;

/** Moves callers off an instance that is stopping, without failing a request. */
@Injectable()
export class GracefulShutdown implements OnModuleInit {
  /** Once set, the instance is not ready, and every answer tells its caller to connect anew. */
  begun = false;

  private readonly sockets = new Set<Socket>();

  constructor(private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    // Set as the answer leaves, because a long poll may have come in before the shutdown began.
    this.fastify.addHook('onSend', (_request, reply, _payload, done) => {
      if (this.begun) void reply.header('connection', 'close');
      done();
    });
    this.fastify.server.on('connection', (socket: Socket) =>
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket))),
    );
  }

  /** Runs `close`, which ends when all connections have. Requests under way get `graceMs` to finish. */
  async finish(graceMs: number, close: () => Promise<void>): Promise<void> {
    this.begun = true;
    const { server } = this.fastify;
    const sweep = setInterval(() => {
      if (server.listening) return;
      server.closeIdleConnections();
      // Node doesn't count one that was opened in advance, and never used, as idle.
      for (const socket of this.sockets) if (socket.bytesRead === 0) socket.destroy();
    }, SWEEP_MS);
    const overdue = setTimeout(() => server.closeAllConnections(), graceMs);
    await close().finally(() => {
      clearInterval(sweep);
      clearTimeout(overdue);
    });
  }

  private get fastify(): FastifyInstance {
    return this.host.httpAdapter.getInstance<FastifyInstance>();
  }
}
