import { Inject, Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { CLUSTER, type Cluster } from './kubernetes/cluster';
import { PodObserver } from './pod-observer';
import { PodsRepository } from './pods.repository';
import { PoolReconciler } from './pool-reconciler';
import { PoolsQueries } from './pools.queries';

/** Runs the `PoolReconciler` while this instance leads: every second, and when a pool, a pod or a controller changes. */
@Injectable()
export class PoolsRunner {
  constructor(
    @Inject(CLUSTER) cluster: Cluster | null,
    loops: Loops,
    events: EventCenter,
    installation: Installation,
    reconciler: PoolReconciler,
    pods: PodsRepository,
    queries: PoolsQueries,
  ) {
    if (!cluster) return;
    const observers = new PerTerm((term) => {
      const observer = new PodObserver(term, cluster, installation.id, pods, queries, loop.wake);
      term.onEnd(() => observer.close());
      return observer;
    });
    const loop: Loop = loops.onLeader({ name: 'keeping the pools', item: 'pool', everyMs: 1000 }, (term) =>
      reconciler.runOnce(term, observers.of(term), loop),
    );
    for (const name of ['pool.changed', 'controller.registered', 'controller.down'] as const)
      events.on(name, loop.wake);
  }
}
