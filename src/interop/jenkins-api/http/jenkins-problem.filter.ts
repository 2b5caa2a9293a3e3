import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../../gateway/http/problem';
import { asProblem, sendProblem } from '../../../gateway/http/problem.filter';

const MAX_HEADER_LENGTH = 1000;

function statusOf({ status, code }: Problem, { request }: FastifyReply): number {
  if (status === 401 && !request.headers.authorization) return 403;
  return code === 'name_taken' ? 400 : status;
}

/**
 * Sends our usual problem, with the status that Jenkins would give and with the message in `X-Error`, where clients
 * look for it.
 */
@Catch()
export class JenkinsProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const problem = asProblem(error, reply);
    const { code, message, errors, retryAfterSeconds } = problem;
    const escaped = message.replace(/[^ -~]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'));
    void reply.removeHeader('location').header('x-error', escaped.slice(0, MAX_HEADER_LENGTH));
    sendProblem(
      Object.assign(new Problem(statusOf(problem, reply), code, message), { errors, retryAfterSeconds }),
      reply,
    );
  }
}
