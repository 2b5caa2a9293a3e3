import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { ProblemDto } from '../../gateway/http/problem';
import { MetricRegistry } from './metric-registry';

const SUBMISSION_ROUTES = new Set<string | undefined>(['/api/v1/builds', '/api/v1/builds/:id/rebuild']);
const REASONS = ['backlog_full', 'rate_limited', 'not_allowed', 'invalid', 'unavailable'] as const;

function reasonOf(status: number, payload: unknown): (typeof REASONS)[number] {
  if (status === 429)
    return (JSON.parse(String(payload)) as ProblemDto).code === 'backlog_full' ? 'backlog_full' : 'rate_limited';
  if (status === 401 || status === 403) return 'not_allowed';
  return status < 500 ? 'invalid' : 'unavailable';
}

/**
 * Counts refused submissions as their answers leave, because the body reader and the guards refuse some before intake
 * sees them.
 */
@Injectable()
export class RefusalMetrics {
  constructor(metrics: MetricRegistry, { httpAdapter }: HttpAdapterHost<FastifyAdapter>) {
    const refused = metrics.counter('builds_refused_total', 'Submissions answered with a problem.', 'reason');
    for (const reason of REASONS) refused.inc({ reason }, 0);
    httpAdapter.getInstance().addHook('onSend', (request, reply, payload, done) => {
      if (reply.statusCode >= 400 && request.method === 'POST' && SUBMISSION_ROUTES.has(request.routeOptions.url))
        refused.inc({ reason: reasonOf(reply.statusCode, payload) });
      done();
    });
  }
}
