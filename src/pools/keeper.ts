import { Inject, Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { EventCenter } from '../events/event-center';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Installation } from '../platform/installation';
import { Leadership } from '../platform/leadership';
import { Log } from '../platform/log';
import { CLUSTER, type Cluster } from './cluster';
import { Demand } from './demand';
import { Launcher } from './launcher';
import { PodLists } from './pod-lists';
import { PodMoves } from './pod-moves';
import { PoolSettings } from './pool-settings';
import { PoolStore } from './pool-store';
import { RetiredPods } from './retired-pods';
import { Shift } from './shift';

/** Keeps the pools while this instance leads. */
@Injectable()
export class Keeper {
  private readonly nudge: () => void = () => undefined;

  constructor(
    @Inject(CLUSTER) cluster: Cluster | null,
    leadership: Leadership,
    background: Background,
    installation: Installation,
    { env }: PoolSettings,
    store: PoolStore,
    demand: Demand,
    launcher: Launcher,
    moves: PodMoves,
    retired: RetiredPods,
    events: EventCenter,
    clock: Clock,
    log: Log,
  ) {
    if (!cluster) return;
    const tools = {
      cluster,
      store,
      demand,
      launcher,
      moves,
      retired,
      events,
      clock,
      log,
      backoffMs: env.JSCHED_POOL_BACKOFF_MS,
    };
    const current = leadership.perTerm((term) => {
      const list = new PodLists(term, cluster, installation.id, () => this.nudge());
      term.onEnd(() => list.close());
      return new Shift(term, { ...tools, list });
    });
    this.nudge = background.loop('keeping the pools', async () => {
      const shift = current();
      if (shift?.term.working) await shift.runOnce();
    });
    for (const name of ['pool.changed', 'controller.registered', 'controller.down'] as const)
      events.on(name, this.nudge);
  }

  @Interval(1000)
  sweep(): void {
    this.nudge();
  }
}
