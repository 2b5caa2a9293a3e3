import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  CommitUnconfirmed,
  DatabaseFull,
  isDatabaseUnavailable,
  isDeadlock,
  isDiskFull,
} from '../../platform/database/database-errors';
import { messageOf } from '../../platform/logging/log';
import { ThreadBacklogFull } from '../../platform/threads/threaded-module';
import { Problem } from './problem';

export function asProblem(error: unknown, { request }: FastifyReply): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof CommitUnconfirmed) {
    const detail = 'The database went away while saving, so this may or may not have been saved. Repeat the request; ';
    return new Problem(503, 'outcome_unknown', `${detail}an Idempotency-Key makes that safe for a build.`).retryAfter(
      1,
    );
  }
  if (error instanceof DatabaseFull || isDiskFull(error)) {
    const detail = "The database's disk is full. Try again once an operator has made room.";
    return new Problem(503, error instanceof DatabaseFull ? 'database_away' : 'disk_full', detail).retryAfter(30);
  }
  if (isDatabaseUnavailable(error) || isDeadlock(error)) {
    return new Problem(503, 'database_away', 'The database does not answer. Try again shortly.').retryAfter(1);
  }
  if (error instanceof ThreadBacklogFull)
    return new Problem(429, 'limit', `${error.message}. Try again shortly.`).retryAfter(5);
  const status =
    error instanceof HttpException ? error.getStatus() : ((error as { statusCode?: number }).statusCode ?? 500);
  if (status === 404) {
    const hint = request.url.startsWith('/api/') ? '. A "/" in a name is written %2F' : '';
    return Problem.notFound(`route ${request.method} ${request.url.split('?')[0]}${hint}; /docs lists the routes`);
  }
  if (status === 413)
    return new Problem(
      413,
      'limit',
      `The request is over the limit of ${request.routeOptions.bodyLimit / 1024 ** 2} MB.`,
    );
  if (status === 414) return Problem.field('name', 'is over the limit of 255 characters', 414, 'limit');
  if (status < 500) return new Problem(status, 'invalid', `${messageOf(error)}.`);
  request.log.error({ err: error }, 'request failed');
  return new Problem(
    500,
    'internal',
    "Something went wrong on our side. The server's log has it under this requestId.",
  );
}

export function sendProblem(error: unknown, reply: FastifyReply): void {
  const { status, code, message, errors, retryAfterSeconds } = asProblem(error, reply);
  if (retryAfterSeconds) reply.header('retry-after', retryAfterSeconds);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  const requestId = reply.request.id;
  void reply
    .status(status)
    .header('x-request-id', requestId)
    .type('application/problem+json')
    .send({ type: 'about:blank', title: STATUS_CODES[status], status, code, detail: message, errors, requestId });
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(error, host.switchToHttp().getResponse());
  }
}
