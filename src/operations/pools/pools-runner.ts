import { Inject, Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import { Leadership } from '../../platform/leadership/leadership';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { CLUSTER, type Cluster } from './kubernetes/cluster';
import { PoolDemandReader } from './pool-demand-reader';
import { PodLauncher } from './pod-launcher';
import { PodObserver } from './pod-observer';
import { PodLifecycle } from './pod-lifecycle';
import { PoolSettings } from './pool-settings';
import { PoolReader } from './pool-reader';
import { RetiredPods } from './retired-pods';
import { PoolReconciler } from './pool-reconciler';

/** Keeps the pools while this instance leads. */
@Injectable()
export class PoolsRunner {
  constructor(
    @Inject(CLUSTER) cluster: Cluster | null,
    leadership: Leadership,
    loops: Loops,
    installation: Installation,
    { env }: PoolSettings,
    store: PoolReader,
    poolDemandReader: PoolDemandReader,
    podLauncher: PodLauncher,
    moves: PodLifecycle,
    retired: RetiredPods,
    events: EventCenter,
    clock: Clock,
    log: Log,
  ) {
    if (!cluster) return;
    const tools = {
      cluster,
      store,
      demand: poolDemandReader,
      launcher: podLauncher,
      moves,
      retired,
      events,
      clock,
      log,
      backoffMs: env.JSCHED_POOL_BACKOFF_MS,
    };
    const current = leadership.perTerm((term) => {
      const list = new PodObserver(term, cluster, installation.id, () => loop.wake());
      term.onEnd(() => list.close());
      return new PoolReconciler(term, { ...tools, list, retries: loop });
    });
    const loop: Loop = loops.onLeader({ name: 'keeping the pools', item: 'pool', everyMs: 1000 }, () =>
      current()?.runOnce(),
    );
    for (const name of ['pool.changed', 'controller.registered', 'controller.down'] as const)
      events.on(name, loop.wake);
  }
}
