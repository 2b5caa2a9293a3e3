import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Retries } from '../../platform/loops/retries';
import { attemptItem } from './attempt-item';
import { allowedStartsOf, type PoolDemand, sizingOf } from './decisions/pool-sizing';
import { PodLauncher } from './pod-launcher';
import { PodLifecycle } from './pod-lifecycle';
import type { PodObserver } from './pod-observer';
import { isBusyPod, type PoolMember, type PoolState } from './pool';
import { PoolDemandReader } from './pool-demand-reader';
import { PoolSettings } from './pool-settings';
import { PoolsQueries } from './pools.queries';

/** An attempt commits a little after its `finishedAt`, so each read of ended attempts goes back this much further. */
const OVERLAP_MS = 3000;
/** Working out the demand is followed by a pause this many times as long, so that it takes little of the leader's time. */
const PAUSE_FACTOR = 10;
/** A stalled database would otherwise be followed by a long pause. */
const MAX_PAUSE_MS = 5000;
const NO_DEMAND: PoolDemand = { used: new Set(), more: 0 };

interface ResizeState {
  /** By a pod's name, when it last had a build. A new leader counts from its own start. */
  usedAt: Map<string, number>;
  attemptsReadAt: Date;
  pausedUntil: number;
}

/** Starts, drains and withdraws pods, so that each pool has the size that its spec and the waiting builds call for. */
@Injectable()
export class PoolResizer {
  private readonly state = new PerTerm((): ResizeState => ({
    usedAt: new Map(),
    attemptsReadAt: this.clock.now(),
    pausedUntil: 0,
  }));

  constructor(
    private readonly demandReader: PoolDemandReader,
    private readonly launcher: PodLauncher,
    private readonly lifecycle: PodLifecycle,
    private readonly queries: PoolsQueries,
    private readonly settings: PoolSettings,
    private readonly clock: Clock,
  ) {}

  async resize(term: Term, observer: PodObserver, retries: Retries, pools: PoolState[]): Promise<void> {
    const state = this.state.of(term);
    const began = performance.now();
    if (began < state.pausedUntil) return;
    const now = this.clock.now().getTime();
    const allowedStarts = (pool: PoolState) => allowedStartsOf(pool, now, this.settings.env.JSCHED_POOL_BACKOFF_MS);
    const demands = await this.demandReader.read(pools, allowedStarts);
    state.pausedUntil = performance.now() + Math.min(PAUSE_FACTOR * (performance.now() - began), MAX_PAUSE_MS);
    if (!demands) return;
    await this.recordUse(state, pools, demands);
    const idleMs = ({ name }: PoolMember) => began - (state.usedAt.get(name) ?? began);
    for (const pool of pools) {
      await attemptItem(retries, `${pool.name}, when sizing it`, async () => {
        const { add, withdraw, drain } = sizingOf(pool, demands.get(pool) ?? NO_DEMAND, allowedStarts(pool), idleMs);
        for (const member of withdraw) await this.lifecycle.retire(term, member);
        for (const { member, cause } of drain) await this.lifecycle.drain(term, member, cause);
        for (let started = 0; started < add && !term.closing; started++) {
          if (!(await this.launcher.launch(term, observer.cluster, pool).finally(() => observer.invalidate()))) break;
        }
      });
    }
  }

  /** A build may have begun and ended between two runs, so the ends of attempts are read too. */
  private async recordUse(state: ResizeState, pools: PoolState[], demands: Map<PoolState, PoolDemand>): Promise<void> {
    const [since, now] = [new Date(state.attemptsReadAt.getTime() - OVERLAP_MS), this.clock.now()];
    const ends = await this.queries.lastAttemptEndsSince(since);
    state.attemptsReadAt = now;
    const at = performance.now();
    const usedAt = (pool: PoolState, member: PoolMember) => {
      if (!member.readyAt || isBusyPod(member) || demands.get(pool)?.used.has(member.name)) return at;
      const ended = ends.get(member.joined?.id ?? 0);
      return Math.max(state.usedAt.get(member.name) ?? at, ended ? at - this.clock.msSince(ended) : 0);
    };
    state.usedAt = new Map(pools.flatMap((pool) => pool.members.map((member) => [member.name, usedAt(pool, member)])));
  }
}
