import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { PollSchedule } from '../../health/poll-schedule';
import { Clock } from '../../platform/database/clock';
import { Leadership } from '../../platform/leadership/leadership';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { RetryItem } from '../../platform/loops/retries';
import { isRedisUnavailable, RedisConnection } from '../../platform/redis/redis-connection';
import { RedisGeneration } from '../../platform/redis/redis-generation';
import type { Lane } from '../../queue/lane';
import { LaneHeadCache, type LaneListener } from '../../queue/lane-head-cache';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { PROMOTE_INTERVAL_MS, type TieredQueue } from '../../queue/tiered-queue';
import { TieredQueueFactory } from '../../queue/tiered-queue-factory';
import { CapabilityGroups } from '../groups/capability-groups';
import { LocksService } from '../locks/locks.service';
import { RelatedJobsReader } from '../related-jobs/related-jobs-reader';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { LaneIndex, lanesIn, needsIn } from '../snapshot/lane-index';
import { SlotUsageReader } from '../snapshot/slot-usage-reader';
import type { Placement } from './assign-controller';
import { PlacementCommitter } from './placement-committer';
import { planRound } from './plan-round';
import { RunningAttemptCache } from './running-attempt-cache';

/** A round asks Redis about at most this many new requirement classes of one tenant. */
const NEW_CLASSES_PER_TENANT = 200;
/**
 * A round's time grows with the requirement classes that wait. It is followed by a pause of 1 ms for this many classes,
 * so that dispatch takes the same share of the time at any size.
 */
const CLASSES_PER_PAUSE_MS = 100;
const NONE: number[] = [];

/** Dispatch state, dropped whenever Redis is rebuilt. */
interface DispatchState {
  term: Term;
  generation: RedisGeneration;
  queue: TieredQueue;
  groups: CapabilityGroups;
  attempts: RunningAttemptCache;
}

/**
 * The leader's loop that places waiting builds. Each round takes a snapshot of the fleet, plans placements on it
 * (`planRound`) and commits them (`PlacementCommitter`). On any other instance the loop only keeps the lane index ready
 * for taking over.
 */
@Injectable()
export class Dispatcher implements LaneListener {
  private readonly loop: Loop;
  /** The keys of the lanes whose first build failed to be placed. They are skipped until that build may be retried. */
  private readonly failingLanes = new Set<string>();
  private state?: DispatchState;
  private laneIndex?: LaneIndex;

  constructor(
    loops: Loops,
    private readonly leadership: Leadership,
    private readonly events: EventCenter,
    private readonly redis: RedisConnection,
    private readonly tieredQueueFactory: TieredQueueFactory,
    private readonly headCache: LaneHeadCache,
    private readonly fleet: FleetService,
    private readonly slotUsage: SlotUsageReader,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly relatedJobs: RelatedJobsReader,
    private readonly jobStats: JobStatsService,
    private readonly committer: PlacementCommitter,
    private readonly terminator: BuildTerminator,
    private readonly pollSchedule: PollSchedule,
    private readonly locks: LocksService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onEveryInstance({ name: 'dispatching', item: 'build', everyMs: 1000 }, async () => {
      const term = leadership.currentTerm;
      if (term?.working && redis.ready) return this.runOnce(term);
      await headCache.refresh(this);
      this.laneIndexFor(await schedulingConfig.current());
    });
    leadership.onTermStart((term) => {
      term.onEnd(() => this.clearState());
      headCache.invalidateAll();
      setImmediate(() => this.wake());
    });
    this.listen();
  }

  laneChanged(lane: Lane): void {
    this.laneIndex?.put(lane);
  }

  laneEmptied(key: string): void {
    this.laneIndex?.remove(key);
    this.state?.queue.laneEmptied(key);
  }

  laneUnreadable(headId: number, error: unknown): void {
    this.loop.failed(this.itemOf(headId), error);
  }

  /** An instance that doesn't lead is not woken: its regular run is soon enough. */
  private wake(): void {
    if (this.leadership.currentTerm) this.loop.wake();
  }

  private listen(): void {
    const { events, headCache } = this;
    const on: typeof events.on = (name, listener) =>
      events.on(name, (payload) => {
        listener(payload);
        this.wake();
      });
    const leaveLane = (lane: string, buildId: number) => {
      headCache.invalidate(lane);
      this.state?.queue.buildLeft(lane, buildId);
    };
    events.on('build.received', ({ firsts }) => {
      if (firsts.filter(({ lane, buildId }) => headCache.noteNewBuild(lane, buildId)).length > 0) this.wake();
    });
    on('build.redo', ({ lane, buildId }) => {
      headCache.invalidate(lane);
      this.state?.attempts.invalidate(buildId);
    });
    on('build.ended', ({ lane, buildId, waited }) =>
      waited ? leaveLane(lane, buildId) : this.state?.attempts.invalidate(buildId),
    );
    on('build.idle', ({ buildId }) => this.state?.attempts.invalidate(buildId));
    on('build.moved', ({ from, lane, buildId }) => {
      leaveLane(from, buildId);
      headCache.invalidate(lane);
    });
    on('job.changed', ({ jobId }) => headCache.invalidateJob(jobId));
    on('relay.resumed', () => headCache.invalidateAll());
    for (const name of ['controller.registered', 'controller.changed', 'rules.changed', 'workspace.changed'] as const)
      events.on(name, () => this.wake());
    events.on('locks.changed', () => this.laneIndex?.tenantsWantingResources.length && this.wake());
  }

  private async runOnce(term: Term): Promise<void> {
    const began = performance.now();
    try {
      const state = await this.stateFor(term);
      await state.queue.refresh(this);
      const waitMs = await this.dispatch(state);
      this.loop.wakeIn((await state.queue.promoteSpilled()) ? Math.min(waitMs, PROMOTE_INTERVAL_MS) : waitMs);
      this.events.record('metric.dispatched', { tookMs: performance.now() - began });
      const pauseMs = Math.floor((this.laneIndex?.classes.size ?? 0) / CLASSES_PER_PAUSE_MS);
      if (pauseMs > 0) await delay(pauseMs);
    } catch (error) {
      // A step that was half done may have left Redis and the database in disagreement.
      this.clearState();
      this.headCache.invalidateAll();
      if (this.redis.ready && !isRedisUnavailable(error)) throw error;
    }
  }

  private async stateFor(term: Term): Promise<DispatchState> {
    const { state } = this;
    if (state?.term === term && (await state.generation.isIntact())) return state;
    this.clearState();
    const generation = await RedisGeneration.begin(this.redis, term.epoch);
    const queue = await this.tieredQueueFactory.open(term, generation);
    const groups = new CapabilityGroups(this.redis, generation);
    const attempts = new RunningAttemptCache(this.slotUsage);
    return (this.state = { term, generation, queue, groups, attempts });
  }

  private clearState(): void {
    this.state?.queue.close();
    this.state = undefined;
  }

  private laneIndexFor(config: SchedulingConfig): LaneIndex {
    if (!this.laneIndex?.config.hasSamePolicies(config)) this.laneIndex = new LaneIndex(config, this.headCache.all());
    return this.laneIndex;
  }

  private async takeSnapshot({ groups, attempts }: DispatchState): Promise<FleetSnapshot> {
    const [controllers, config] = await Promise.all([this.fleet.all(), this.schedulingConfig.current()]);
    await groups.sync(controllers);
    const laneIndex = this.laneIndexFor(config);
    this.excludeFailingLanes(laneIndex);
    const running = laneIndex.size > 0 ? await attempts.current() : [];
    const past = laneIndex.needsHistory ? await attempts.past() : [];
    const locks = await this.locks.read(laneIndex.tenantsWantingResources);
    const candidates = await this.candidatesOf(laneIndex, groups);
    this.pollSchedule.pollFaster(new Set([...new Set(candidates.values())].flat()));
    const snapshot = new FleetSnapshot(this.clock.now().getTime(), config, controllers, running, past);
    const relations = await this.relatedJobs.read(laneIndex);
    return snapshot.withStoredLocks(locks).withRelations(relations).withBacklog(laneIndex, candidates);
  }

  /**
   * The ids of the controllers that fit each requirement class. A tenant's new classes beyond the limit get none until
   * a later round.
   */
  private async candidatesOf({ classes }: LaneIndex, groups: CapabilityGroups): Promise<Map<string, number[]>> {
    groups.prune(classes);
    const candidates = new Map<string, number[]>();
    const newByTenant = new Map<string, number>();
    const lookups: Promise<unknown>[] = [];
    for (const [classKey, buckets] of classes) {
      const known = groups.cached(classKey);
      candidates.set(classKey, known ?? NONE);
      if (known) continue;
      const [{ tenant = '' } = {}] = buckets.values();
      const count = (newByTenant.get(tenant) ?? 0) + 1;
      newByTenant.set(tenant, count);
      if (count > NEW_CLASSES_PER_TENANT) continue;
      lookups.push(
        groups.find(classKey, needsIn(buckets.values())).then(
          (ids) => candidates.set(classKey, ids),
          (error: unknown) => lanesIn(buckets.values()).forEach((lane) => this.failLane(lane, error)),
        ),
      );
    }
    await Promise.all(lookups);
    if ([...newByTenant.values()].some((count) => count > NEW_CLASSES_PER_TENANT)) this.loop.wake();
    return candidates;
  }

  /** Runs one round. Returns in how many milliseconds another round may place more, even if no event arrives. */
  private async dispatch(state: DispatchState): Promise<number> {
    const { queue } = state;
    const snapshot = await this.takeSnapshot(state);
    const { placements, retryAt } = await planRound(snapshot, {
      oldestBuilds: (lane, count) => queue.oldestBuilds(lane, count),
      statsOf: (jobId) => this.jobStats.get(jobId),
      laneFailed: (lane, error) => this.failLane(lane, error),
    });
    try {
      if (!(await this.storePlacements(state, snapshot, placements))) return 0;
    } catch (error) {
      if (placements.length === 0 || this.loop.isOutage(error)) throw error;
      // One placement that can't be stored must not hold up the others.
      for (const placement of placements)
        await this.storePlacements(state, snapshot, [placement]).catch((own: unknown) =>
          this.failLane(placement.request, own),
        );
    }
    return placements.length > 0 ? 0 : retryAt - snapshot.now;
  }

  private async storePlacements(
    { term, queue, attempts }: DispatchState,
    snapshot: FleetSnapshot,
    placements: Placement[],
  ): Promise<boolean> {
    if (!(await this.committer.commit(term, snapshot, placements))) return false;
    for (const { request } of placements) {
      this.loop.succeeded(request.head.id);
      queue.buildLeft(request.key, request.head.id);
      attempts.invalidate(request.head.id);
    }
    return true;
  }

  private itemOf(buildId: number): RetryItem {
    const term = this.leadership.currentTerm;
    return term ? this.terminator.asRetryItem(term, buildId, 'place it') : { id: buildId };
  }

  private failLane({ key, head }: Lane, error: unknown): void {
    this.loop.failed(this.itemOf(head.id), error);
    this.failingLanes.add(key);
  }

  /**
   * Takes a lane out of the lane index while its first build waits for a retry after a failure, and puts the lane back
   * when the retry is due.
   */
  private excludeFailingLanes(laneIndex: LaneIndex): void {
    for (const key of this.failingLanes) {
      const lane = this.headCache.get(key);
      if (lane && this.loop.isSetAside(lane.head.id)) laneIndex.remove(key);
      else if (this.failingLanes.delete(key) && lane) laneIndex.put(lane);
    }
  }
}
