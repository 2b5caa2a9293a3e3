import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import { QueueModule } from '../../queue/queue.module';
import { ActivityMetrics } from './activity-metrics';
import { BacklogCollector } from './backlog.collector';
import { FleetCollector } from './fleet.collector';
import { InstanceMetrics } from './instance-metrics';
import { KnownScrapers } from './known-scrapers';
import { LoopMetrics } from './loop-metrics';
import { MetricRegistry } from './metric-registry';
import { MetricsApi } from './metrics.api';
import { MetricsQueries } from './metrics.queries';
import { MetricsService } from './metrics.service';
import { RefusalMetrics } from './refusal-metrics';
import { WebhooksCollector } from './webhooks.collector';

const COLLECTORS = [BacklogCollector, FleetCollector, WebhooksCollector];

/** Serves /metrics. */
@Module({
  imports: [FleetModule, QueueModule, TenantsModule],
  controllers: [MetricsApi],
  providers: [
    ActivityMetrics,
    MetricsQueries,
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
