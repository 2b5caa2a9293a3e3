import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { type FastifyReply, type FastifyRequest, LogController } from 'fastify';
import type { Settings } from '../../platform/config/settings';
import type { Log } from '../../platform/logging/log';
import type { CallerRequest } from './caller';
import { notJson, readJsonBody } from './json-body';
import { sendProblem } from './problem.filter';
import { spareSlowBodies } from './slow-bodies';
import { cutOffIdleReaders } from './streamed-responses';
import { answerBeforeBodyEnds } from './unread-body';
import { refuseUnreadable } from './unreadable-request';
import { isVerbatim, streamsForm, UPLOAD_TYPE, verbatimLimit } from './upload';

const BODY_LIMIT = 2 * 1024 * 1024;

function requestId({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w.:=/+-]{1,128}$/.test(given) ? given : randomUUID();
}

/** The query is left out of the log, as it holds callers' own text. */
const line = ({ method, originalUrl }: FastifyRequest) => ({ method, path: originalUrl.split('?')[0] });

/** Probes and scrapes come every few seconds. A scrape that is refused is worth a line. */
function levelFor({ url }: FastifyRequest, status = 200) {
  return url.startsWith('/health/') || (/^\/metrics\/?(\?|$)/.test(url) && status < 400) ? 'debug' : 'info';
}

/** Fastify with our request ids, log lines, body reader and error format. It routes by what `rewrite` gives. */
export function httpServer(
  settings: Settings,
  log: Log,
  rewrite: (url: string, authorization?: string) => string,
): FastifyAdapter {
  const proxies = settings.env.JSCHED_TRUST_PROXY.map(([address, bits]) => `${address.toString()}/${bits}`);
  const adapter = new FastifyAdapter({
    loggerInstance: log.pino,
    logController: new LogController({ disableRequestLogging: true, requestIdLogLabel: 'requestId' }),
    rewriteUrl: ({ url = '/', headers }: IncomingMessage) => rewrite(url, headers.authorization),
    requestIdHeader: false,
    genReqId: requestId,
    bodyLimit: BODY_LIMIT,
    requestTimeout: 60_000,
    // The stores stay open until the last connection has ended, so a late request is served like any other.
    return503OnClosing: false,
    trustProxy: proxies.length > 0 && proxies,
    routerOptions: { maxParamLength: 4096, ignoreTrailingSlash: true },
    frameworkErrors: (error: Error, _: FastifyRequest, reply: FastifyReply) => sendProblem(error, reply),
  });
  const server = adapter.getInstance();
  server.server.prependListener('clientError', refuseUnreadable);
  spareSlowBodies(server.server);
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, async (request: FastifyRequest, bytes: Buffer) =>
    isVerbatim(request) ? bytes : readJsonBody(bytes, request.headers['content-type']),
  );
  server.addHook('onRoute', (route) => {
    route.bodyLimit ??= verbatimLimit(route.config);
  });
  server.addContentTypeParser(UPLOAD_TYPE, async ({ routeOptions, headers }: FastifyRequest) => {
    if (!('upload' in routeOptions.config) && headers['content-length'] !== '0') throw notJson();
  });
  server.addContentTypeParser('multipart/form-data', async (request: FastifyRequest) => {
    if (!streamsForm(request) && request.headers['content-length'] !== '0') throw notJson();
  });
  server.addHook('onRequest', (request, reply, done) => {
    reply.header('x-request-id', request.id).header('x-content-type-options', 'nosniff');
    request.log[levelFor(request)]({ ...line(request), address: request.ip }, 'request');
    done();
  });
  server.addHook('onResponse', (request: CallerRequest, reply, done) => {
    const outcome = { status: reply.statusCode, ms: Math.round(reply.elapsedTime), caller: request.caller?.name };
    request.log[levelFor(request, reply.statusCode)]({ ...line(request), ...outcome }, 'answer');
    done();
  });
  cutOffIdleReaders(server);
  answerBeforeBodyEnds(server);
  return adapter;
}
