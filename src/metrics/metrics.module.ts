import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { QueueModule } from '../queue/queue.module';
import { ActivityMetrics } from './activity';
import { BacklogCollector } from './backlog.collector';
import { MetricsService } from './exposition';
import { MetricRegistry } from './families';
import { FleetCollector } from './fleet.collector';
import { KnownScrapers } from './known-scrapers';
import { LoopMetrics } from './loop-metrics';
import { MetricsApi } from './metrics.api';
import { RefusalMetrics } from './refusals';
import { InstanceMetrics } from './standing';
import { WebhooksCollector } from './webhooks.collector';

const COLLECTORS = [BacklogCollector, FleetCollector, WebhooksCollector];

@Module({
  imports: [FleetModule, QueueModule],
  controllers: [MetricsApi],
  providers: [
    ActivityMetrics,
    MetricsService,
    MetricRegistry,
    KnownScrapers,
    LoopMetrics,
    RefusalMetrics,
    InstanceMetrics,
    ...COLLECTORS,
  ],
})
export class MetricsModule {}
