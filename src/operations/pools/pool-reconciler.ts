import { isDeepStrictEqual } from 'node:util';
import type { EventCenter } from '../../events/event-center';
import type { Clock } from '../../platform/database/clock';
import type { Log } from '../../platform/logging/log';
import type { Retries } from '../../platform/loops/retries';
import type { Term } from '../../platform/leadership/term';
import { allOf } from '../../platform/database/transaction';
import { type Cluster, ClusterError } from './kubernetes/cluster';
import type { PoolDemandReader } from './pool-demand-reader';
import { nextPodAction } from './decisions/pod-action';
import type { PodLauncher } from './pod-launcher';
import type { PodObserver } from './pod-observer';
import type { PodLifecycle } from './pod-lifecycle';
import { isBusyPod, type LearnedTraits, type PoolMember, membersInState, type PoolState } from './pool';
import type { PoolReader } from './pool-reader';
import type { RetiredPods } from './retired-pods';
import type { ObservedPod } from './kubernetes/observed-pod';
import { allowedStartsOf, type PoolDemand, sizingOf } from './decisions/pool-sizing';

/** A shorter silence of Kubernetes is not worth telling. */
const OUTAGE_MS = 3000;
/** Attempts commit a little after the time that they bear. */
const OVERLAP_MS = 3000;
/** After working out the need, the leader rests this many times as long, but not for long after a store has stalled. */
const REST = 10;
const MOST_REST_MS = 5000;
const NO_NEED: PoolDemand = { used: new Set(), more: 0 };

export interface ShiftTools {
  cluster: Cluster;
  list: PodObserver;
  retries: Retries;
  store: PoolReader;
  demand: PoolDemandReader;
  launcher: PodLauncher;
  moves: PodLifecycle;
  retired: RetiredPods;
  events: EventCenter;
  clock: Clock;
  log: Log;
  backoffMs: number;
}

/** Keeps the pools for one term. All that a successor needs is in the rows and on the pods. */
export class PoolReconciler {
  /** When each pod last had a build. A new leader counts from its own start. */
  private usedAt = new Map<string, number>();
  private lookedAt: Date;
  private failingSince?: number;
  private restUntil = 0;

  constructor(
    readonly term: Term,
    private readonly tools: ShiftTools,
  ) {
    this.lookedAt = tools.clock.now();
  }

  async runOnce(): Promise<void> {
    try {
      await this.tend();
      this.failingSince = undefined;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      this.failingSince ??= performance.now();
      if (performance.now() - this.failingSince >= OUTAGE_MS) await this.noteOutage(error.message);
    }
  }

  private async tend(): Promise<void> {
    const { list, store, retired } = this.tools;
    // In this order: a row is committed before its pod is made, so a listed pod without one is in no pool.
    const pods = await list.read();
    let pools = await store.read();
    const moved = await allOf(
      pools.flatMap((pool) =>
        pool.members.map((member) =>
          this.apart(`${pool.name}, pod ${member.name}`, () => this.follow(pool, member, pods.get(member.name))),
        ),
      ),
    );
    if (moved.includes(true)) pools = await store.read();
    const members = new Set(pools.flatMap((pool) => pool.members.map(({ name }) => name)));
    const strays = await retired.among(
      [...pods.values()].filter(({ name, deleted }) => !members.has(name) && !deleted),
    );
    await allOf(strays.map((pod) => this.remove(pod)));
    for (const pool of pools) await this.apart(pool.name, () => this.keepUp(pool));
    // None is started until those are seen to be going, so a pool is never above its size.
    if (pools.length > 0 && strays.length === 0) await this.resize(pools);
    if (pools.some(({ outage }) => outage)) await this.noteOutage(null);
  }

  /** One pool's or pod's failure stops no other. That Kubernetes can't be asked ends the run. */
  private async apart<T>(id: string, work: () => Promise<T>): Promise<T | undefined> {
    const result = await this.tools.retries.attempt({ id }, () =>
      work().catch((error: unknown) => (error instanceof ClusterError ? error : Promise.reject(error as Error))),
    );
    if (result instanceof ClusterError) throw result;
    return result;
  }

  private async follow(pool: PoolState, member: PoolMember, pod?: ObservedPod): Promise<boolean> {
    const { moves, clock } = this.tools;
    const seen = pod && { uid: pod.uid, note: pod.trouble };
    if (seen && (seen.uid !== member.uid || seen.note !== member.note)) await moves.record(this.term, member, seen);
    const fate = nextPodAction({ ...member, ...seen }, pod, pool, clock.now().getTime());
    return fate !== null && moves.apply(this.term, pool, member, fate);
  }

  private async keepUp(pool: PoolState): Promise<void> {
    const { name, revision } = pool;
    if (pool.closing && pool.members.length === 0)
      await this.write('DELETE FROM pools WHERE name = ? AND closing', [name]);
    const sample = membersInState(pool, 'idle', 'busy').findLast((member) => member.revision === revision)?.joined;
    if (!sample) return;
    const { executors, plugins, inventory, reported } = sample;
    const learned: LearnedTraits = { executors, plugins, inventory, reported };
    if (isDeepStrictEqual(learned, pool.learned)) return;
    pool.learned = learned;
    await this.write('UPDATE pools SET learned = ? WHERE name = ? AND revision = ?', [
      JSON.stringify(learned),
      name,
      revision,
    ]);
  }

  private async resize(pools: PoolState[]): Promise<void> {
    const { demand, moves, launcher, cluster, list, clock, backoffMs } = this.tools;
    const began = performance.now();
    if (began < this.restUntil) return;
    const now = clock.now().getTime();
    const allowance = (pool: PoolState) => allowedStartsOf(pool, now, backoffMs);
    const needs = await demand.read(pools, allowance);
    this.restUntil = performance.now() + Math.min(REST * (performance.now() - began), MOST_REST_MS);
    if (!needs) return;
    await this.noteUse(pools, needs);
    const idleMs = ({ name }: PoolMember) => began - (this.usedAt.get(name) ?? began);
    for (const pool of pools) {
      await this.apart(`${pool.name}, when sizing it`, async () => {
        const { add, withdraw, drain } = sizingOf(pool, needs.get(pool) ?? NO_NEED, allowance(pool), idleMs);
        for (const member of withdraw) await moves.retire(this.term, member);
        for (const { member, reason } of drain) await moves.drain(this.term, member, reason);
        for (let made = 0; made < add && !this.term.closing; made++) {
          if (!(await launcher.launch(this.term, cluster, pool).finally(() => list.invalidate()))) break;
        }
      });
    }
  }

  private async noteUse(pools: PoolState[], needs: Map<PoolState, PoolDemand>): Promise<void> {
    const { store, clock } = this.tools;
    const [since, now] = [new Date(this.lookedAt.getTime() - OVERLAP_MS), clock.now()];
    const ends = await store.lastEnds(since);
    this.lookedAt = now;
    const at = performance.now();
    const usedAt = (pool: PoolState, member: PoolMember) => {
      if (!member.readyAt || isBusyPod(member) || needs.get(pool)?.used.has(member.name)) return at;
      const ended = ends.get(member.joined?.id ?? 0);
      return Math.max(this.usedAt.get(member.name) ?? at, ended ? at - clock.msSince(ended) : 0);
    };
    this.usedAt = new Map(pools.flatMap((pool) => pool.members.map((member) => [member.name, usedAt(pool, member)])));
  }

  private async remove(pod: ObservedPod): Promise<void> {
    const { cluster, list, log } = this.tools;
    await cluster
      .inNamespace(pod.namespace)
      .delete(pod)
      .finally(() => list.invalidate());
    log.info('a pod was deleted', { pod: pod.name });
  }

  private async noteOutage(outage: string | null): Promise<void> {
    if (!(await this.write('UPDATE pools SET outage = ? WHERE NOT outage <=> ?', [outage, outage]))) return;
    if (outage) this.tools.log.warn("Kubernetes can't be asked about the pools", { cause: outage });
  }

  private async write(statement: string, values: unknown[]): Promise<boolean> {
    const changed = (await this.term.transaction((tx) => tx.execute(statement, values))) > 0;
    if (changed) this.tools.events.emit('pool.changed', {});
    return changed;
  }
}
