import { type DynamicModule, Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import type { Settings } from '../../platform/config/settings';
import { QueueModule } from '../../queue/queue.module';
import { SchedulerModule } from '../../scheduler/scheduler.module';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import { CLUSTER, Cluster } from './kubernetes/cluster';
import { PoolDemandReader } from './pool-demand-reader';
import { PoolsRunner } from './pools-runner';
import { PodLauncher } from './pod-launcher';
import { PodLifecycle } from './pod-lifecycle';
import { PoolProvisioner } from './pool-provisioner';
import { PoolSettings } from './pool-settings';
import { PoolReader } from './pool-reader';
import { PoolViews } from './pool-views';
import { PoolAlerts } from './pool.alerts';
import { PoolsService } from './pools.service';
import { PoolsApi } from './pools.api';
import { RetiredPods } from './retired-pods';

@Module({
  imports: [BuildsModule, FleetModule, QueueModule, SchedulerModule, TenantsModule],
  controllers: [PoolsApi],
  providers: [
    PoolDemandReader,
    PoolsRunner,
    PodLauncher,
    PodLifecycle,
    PoolAlerts,
    PoolProvisioner,
    PoolsService,
    PoolReader,
    PoolViews,
    RetiredPods,
  ],
  exports: [PoolReader],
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
