import { type DynamicModule, Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import type { Settings } from '../platform/config/settings';
import { QueueModule } from '../queue/queue.module';
import { SchedulerModule } from '../scheduler/scheduler.module';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { CLUSTER, Cluster } from './cluster';
import { Demand } from './demand';
import { Keeper } from './keeper';
import { Launcher } from './launcher';
import { PodMoves } from './pod-moves';
import { PoolNursery } from './pool-nursery';
import { PoolSettings } from './pool-settings';
import { PoolStore } from './pool-store';
import { PoolViews } from './pool-views';
import { PoolAlerts } from './pool.alerts';
import { Pools } from './pools';
import { PoolsApi } from './pools.api';
import { RetiredPods } from './retired-pods';

@Module({
  imports: [BuildsModule, FleetModule, QueueModule, SchedulerModule, TenantsModule],
  controllers: [PoolsApi],
  providers: [Demand, Keeper, Launcher, PodMoves, PoolAlerts, PoolNursery, Pools, PoolStore, PoolViews, RetiredPods],
  exports: [PoolStore],
})
export class PoolsModule {
  /** Checks the settings at once, before any connection is opened. */
  static with({ environment }: Settings): DynamicModule {
    const settings = new PoolSettings(environment);
    const providers = [
      { provide: PoolSettings, useValue: settings },
      { provide: CLUSTER, useValue: Cluster.load(settings) },
    ];
    return { module: PoolsModule, global: true, providers };
  }
}
