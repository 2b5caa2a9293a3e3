import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import type { Jenkins } from '../model/jenkins';
import type { InjectedFaults, SeenRequest } from '../options';
import { asVersionReplies } from './older-replies';
import { containerPage, oops, type Reply } from './reply';
import { Request } from './request';
import { route } from './routes';
import { Security } from './security';
import { recordTrigger, triggeredJob } from './trigger';

const IDLE_CONNECTION_MS = 30_000;

const proxyPage = (status: number) => containerPage(status, STATUS_CODES[status] ?? '');

interface Controls {
  faults: InjectedFaults;
  requestCount: number;
  onRequest?: (request: SeenRequest) => void;
}

/** The open port of one Jenkins process, and the faults between it and its clients. */
export class Listener {
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();
  private readonly security: Security;

  constructor(
    private readonly jenkins: Jenkins,
    private readonly controls: Controls,
  ) {
    const { tls } = jenkins.settings;
    this.security = new Security(jenkins);
    this.server = tls ? createSecureServer(tls) : createServer();
    this.server.keepAliveTimeout = IDLE_CONNECTION_MS;
    this.server.on('connection', (socket) => {
      this.sockets.add(socket);
      socket.on('close', () => this.sockets.delete(socket));
    });
    this.server.on('request', (message, response) => {
      const chunks: Buffer[] = [];
      message.on('data', (chunk: Buffer) => chunks.push(chunk));
      message.on('end', () => this.receive(message, Buffer.concat(chunks), response));
    });
  }

  async listen(port: number): Promise<number> {
    await once(this.server.listen(port, this.jenkins.settings.host), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  /** Resets every connection, as the death of a process does. */
  async close(): Promise<void> {
    const closed = new Promise<void>((resolve) => this.server.close(() => resolve()));
    for (const socket of this.sockets) {
      if (this.jenkins.settings.tls || socket.destroyed || socket.writableEnded) socket.destroy();
      else socket.resetAndDestroy();
    }
    await closed;
    // Clients in this process must see the resets before a new boot, or they reuse a dead connection.
    await setImmediate();
    await setImmediate();
  }

  private receive(message: IncomingMessage, body: Buffer, response: ServerResponse): void {
    const { controls, jenkins } = this;
    const request = new Request(jenkins, message, body);
    controls.requestCount++;
    controls.onRequest?.({ method: request.method, url: request.target, path: request.path, body: body.toString() });
    const faults = { ...controls.faults };
    if (faults.silent || !jenkins.lifetime.alive) return;
    const send = (reply?: Reply) => {
      if (reply && jenkins.lifetime.alive) this.send(asVersionReplies(reply, request), response);
      else message.socket.destroy();
    };
    // A request that was held open meets the faults of the moment at which it is answered.
    const sendLater = (reply: Reply) => {
      const { silent, status } = controls.faults;
      if (!silent) send(status ? proxyPage(status) : reply);
    };
    const answer = () => {
      const reply = this.withFaults(request, faults);
      if (reply instanceof Promise) void reply.then(sendLater);
      else send(reply);
    };
    if (faults.delayMs) jenkins.lifetime.after(faults.delayMs, answer);
    else answer();
  }

  /** Returns nothing when the connection is to be dropped. */
  private withFaults(request: Request, { status, trigger }: InjectedFaults): Reply | Promise<Reply> | undefined {
    const job = triggeredJob(request);
    const recorded = (reply: Reply | Promise<Reply>) => {
      if (job !== undefined && 'status' in reply) recordTrigger(request, job, reply.status);
      return reply;
    };
    const handle = () => recorded(route(request, this.security));
    if (status) return recorded(proxyPage(status));
    if (job === undefined || !trigger) return handle();
    if (trigger === 'proxy-error') return recorded(proxyPage(502));
    if (trigger === 'refuse') return recorded(oops());
    if (trigger === 'drop-answer') void handle();
    else this.jenkins.lifetime.after(trigger.lateMs, () => void handle());
    return undefined;
  }

  private send({ status, headers, body = '', identified }: Reply, response: ServerResponse): void {
    const { version } = this.jenkins.settings;
    response.writeHead(status, {
      Date: new Date(this.jenkins.lifetime.now()).toUTCString(),
      ...headers,
      ...(identified && { 'X-Jenkins': version, 'X-Jenkins-Session': this.jenkins.session }),
      ...(status !== 204 && { 'Content-Length': Buffer.byteLength(body) }),
      'X-Jenkins-Simulated': 'true',
    });
    response.end(body);
  }
}
