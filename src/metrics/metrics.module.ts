import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { QueueModule } from '../queue/queue.module';
import { Activity } from './activity';
import { BacklogCollector } from './backlog.collector';
import { Exposition } from './exposition';
import { Families } from './families';
import { FleetCollector } from './fleet.collector';
import { KnownScrapers } from './known-scrapers';
import { LoopMetrics } from './loop-metrics';
import { MetricsApi } from './metrics.api';
import { Refusals } from './refusals';
import { Standing } from './standing';
import { WebhooksCollector } from './webhooks.collector';

const COLLECTORS = [BacklogCollector, FleetCollector, WebhooksCollector];

@Module({
  imports: [FleetModule, QueueModule],
  controllers: [MetricsApi],
  providers: [Activity, Exposition, Families, KnownScrapers, LoopMetrics, Refusals, Standing, ...COLLECTORS],
})
export class MetricsModule {}
