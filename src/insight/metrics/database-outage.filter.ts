import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../gateway/http/problem';
import { sendProblem } from '../../gateway/http/problem.filter';
import { isDatabaseUnavailable } from '../../platform/database/database-errors';
import { KnownScrapers } from './known-scrapers';
import { MetricsService } from './metrics.service';

/** Answers a known scraper whose token the guard can't look up, so that Prometheus sees the database's outage. */
@Catch()
export class DatabaseOutageFilter implements ExceptionFilter {
  constructor(
    private readonly scrapers: KnownScrapers,
    private readonly metricsService: MetricsService,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    if (error instanceof Problem && error.status === 401) this.scrapers.forget(reply.request);
    if (isDatabaseUnavailable(error) && this.scrapers.has(reply.request))
      this.metricsService.sendScrape(reply).catch((failure: unknown) => sendProblem(failure, reply));
    else sendProblem(error, reply);
  }
}
