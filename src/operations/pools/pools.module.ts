import { type DynamicModule, Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import type { Settings } from '../../platform/config/settings';
import { QueueModule } from '../../queue/queue.module';
import { SchedulerModule } from '../../scheduler/scheduler.module';
import { CLUSTER, Cluster } from './kubernetes/cluster';
import { PodLauncher } from './pod-launcher';
import { PodLifecycle } from './pod-lifecycle';
import { PodsRepository } from './pods.repository';
import { PoolDemandReader } from './pool-demand-reader';
import { PoolProvisioner } from './pool-provisioner';
import { PoolReader } from './pool-reader';
import { PoolReconciler } from './pool-reconciler';
import { PoolResizer } from './pool-resizer';
import { PoolSettings } from './pool-settings';
import { PoolViews } from './pool-views';
import { PoolAlerts } from './pool.alerts';
import { PoolsRunner } from './pools-runner';
import { PoolsApi } from './pools.api';
import { PoolsQueries } from './pools.queries';
import { PoolsRepository } from './pools.repository';
import { PoolsService } from './pools.service';
import { RetiredPods } from './retired-pods';

/** Pools of controllers on Kubernetes, which grow and shrink with the backlog. */
@Module({
  imports: [BuildsModule, FleetModule, QueueModule, SchedulerModule, TenantsModule],
  controllers: [PoolsApi],
  providers: [
    PoolDemandReader,
    PoolsRunner,
    PoolReconciler,
    PoolResizer,
    PoolsRepository,
    PodsRepository,
    PoolsQueries,
    PodLauncher,
    PodLifecycle,
    PoolAlerts,
    PoolProvisioner,
    PoolsService,
    PoolReader,
    PoolViews,
    RetiredPods,
  ],
  exports: [PoolProvisioner, PoolReader],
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
