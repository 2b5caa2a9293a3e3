import { Controller, Get, Res, UseFilters } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Route } from '../../gateway/http/route';
import { DatabaseOutageFilter } from './database-outage.filter';
import { KnownScrapers } from './known-scrapers';
import { MetricsService } from './metrics.service';

/** The route that Prometheus scrapes. */
@ApiTags('health')
@Controller('metrics')
@UseFilters(DatabaseOutageFilter)
export class MetricsApi {
  constructor(
    private readonly scrapers: KnownScrapers,
    private readonly metricsService: MetricsService,
  ) {}

  @Get()
  @Route({
    id: 'metrics.get',
    access: 'scraper',
    summary: 'Metrics for Prometheus',
    note: "Scrape every instance: counters are each one's own.",
    answers: 'text/plain',
  })
  scrape(@Res() reply: FastifyReply): Promise<void> {
    this.scrapers.add(reply.request);
    return this.metricsService.sendScrape(reply);
  }
}
