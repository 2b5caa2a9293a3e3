import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { allOf, type Transaction } from '../../platform/database/transaction';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import type { Retries } from '../../platform/loops/retries';
import { attemptItem } from './attempt-item';
import { nextPodAction } from './decisions/pod-action';
import { ClusterError } from './kubernetes/cluster';
import type { ObservedPod } from './kubernetes/observed-pod';
import { PodLifecycle } from './pod-lifecycle';
import type { PodObserver } from './pod-observer';
import { type LearnedTraits, membersInState, type PoolMember, type PoolState } from './pool';
import { PoolReader } from './pool-reader';
import { PoolResizer } from './pool-resizer';
import { PoolsRepository } from './pools.repository';
import { RetiredPods } from './retired-pods';

/** Kubernetes must fail for this long before the pools show an outage. */
const OUTAGE_AFTER_MS = 3000;

/** One run brings the pools' rows and their pods into line. All that a new leader needs is in the rows and on the pods. */
@Injectable()
export class PoolReconciler {
  private readonly clusterHealth = new PerTerm((): { failingSince?: number } => ({}));

  constructor(
    private readonly reader: PoolReader,
    private readonly lifecycle: PodLifecycle,
    private readonly resizer: PoolResizer,
    private readonly retiredPods: RetiredPods,
    private readonly pools: PoolsRepository,
    private readonly events: EventCenter,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async runOnce(term: Term, observer: PodObserver, retries: Retries): Promise<void> {
    const health = this.clusterHealth.of(term);
    try {
      await this.reconcile(term, observer, retries);
      health.failingSince = undefined;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      health.failingSince ??= performance.now();
      if (performance.now() - health.failingSince >= OUTAGE_AFTER_MS) await this.recordOutage(term, error.message);
    }
  }

  private async reconcile(term: Term, observer: PodObserver, retries: Retries): Promise<void> {
    // In this order: a row is committed before its pod is created, so a listed pod without a row is in no pool.
    const pods = await observer.read();
    let pools = await this.reader.read();
    const changed = await allOf(
      pools.flatMap((pool) =>
        pool.members.map((member) =>
          attemptItem(retries, `${pool.name}, pod ${member.name}`, () =>
            this.reconcilePod(term, pool, member, pods.get(member.name)),
          ),
        ),
      ),
    );
    if (changed.includes(true)) pools = await this.reader.read();
    const members = new Set(pools.flatMap((pool) => pool.members.map(({ name }) => name)));
    const retired = await this.retiredPods.among(
      [...pods.values()].filter(({ name, deleted }) => !members.has(name) && !deleted),
    );
    await allOf(retired.map((pod) => this.deletePod(observer, pod)));
    for (const pool of pools) await attemptItem(retries, pool.name, () => this.reconcilePool(term, pool));
    // No pod is started until Kubernetes shows the retired ones as being deleted, so a pool is never above its size.
    if (pools.length > 0 && retired.length === 0) await this.resizer.resize(term, observer, retries, pools);
    if (pools.some(({ outage }) => outage)) await this.recordOutage(term, null);
  }

  /** Returns whether the pod's state has changed. */
  private async reconcilePod(term: Term, pool: PoolState, member: PoolMember, pod?: ObservedPod): Promise<boolean> {
    const seen = pod && { uid: pod.uid, note: pod.trouble };
    if (seen && (seen.uid !== member.uid || seen.note !== member.note)) await this.lifecycle.record(term, member, seen);
    const action = nextPodAction({ ...member, ...seen }, pod, pool, this.clock.now().getTime());
    return action !== null && this.lifecycle.apply(term, member, action);
  }

  /** Deletes a closing pool once it is empty, and learns from the newest pod in service what the template gives. */
  private async reconcilePool(term: Term, pool: PoolState): Promise<void> {
    if (pool.closing && pool.members.length === 0)
      await this.changePools(term, (tx) => this.pools.deleteIfClosing(tx, pool.name));
    const sample = membersInState(pool, 'idle', 'busy').findLast(({ revision }) => revision === pool.revision)?.joined;
    if (!sample) return;
    const { executors, plugins, inventory, reported } = sample;
    const learned: LearnedTraits = { executors, plugins, inventory, reported };
    if (isDeepStrictEqual(learned, pool.learned)) return;
    pool.learned = learned;
    await this.changePools(term, (tx) => this.pools.setLearnedIfRevision(tx, pool, learned));
  }

  private async deletePod(observer: PodObserver, pod: ObservedPod): Promise<void> {
    await observer.cluster
      .inNamespace(pod.namespace)
      .delete(pod)
      .finally(() => observer.invalidate());
    this.log.info('a pod was deleted', { pod: pod.name });
  }

  private async recordOutage(term: Term, outage: string | null): Promise<void> {
    const isNews = await this.changePools(term, (tx) => this.pools.setOutage(tx, outage));
    if (isNews && outage) this.log.warn("Kubernetes can't be asked about the pools", { cause: outage });
  }

  /** `write` says whether it changed anything, which is then announced. */
  private async changePools(term: Term, write: (tx: Transaction) => Promise<boolean>): Promise<boolean> {
    const changed = await term.transaction(write);
    if (changed) this.events.emit('pool.changed', {});
    return changed;
  }
}
