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
import { LaneHeadCache } from '../../queue/lane-head-cache';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { PROMOTE_INTERVAL_MS, type TieredQueue } from '../../queue/tiered-queue';
import { TieredQueueFactory } from '../../queue/tiered-queue-factory';
import { CapabilityGroups } from '../groups/capability-groups';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { LaneIndex, lanesIn, needsIn } from '../snapshot/lane-index';
import { SlotUsageReader } from '../snapshot/slot-usage-reader';
import type { Placement } from './assign-controller';
import { PlacementCommitter } from './placement-committer';
import { planRound } from './plan-round';
import { RunningAttemptCache } from './running-attempt-cache';

/** For how many of one tenant's kinds of requirements a round asks Redis. */
const NEW_KINDS = 200;
/** A round takes time by the kinds that wait. A pause after it, of 1 ms for so many, keeps its share of the time the same. */
const KINDS_PER_MS = 100;
const NONE: number[] = [];

/** All that is kept for one filling of Redis. */
interface DispatchState {
  term: Term;
  generation: RedisGeneration;
  backlog: TieredQueue;
  groups: CapabilityGroups;
  attempts: RunningAttemptCache;
}

/** The leader's loop that gives waiting builds their slots. On any other instance it only keeps the lineup ready. */
@Injectable()
export class Dispatcher {
  private readonly loop: Loop;
  private readonly currentTerm: () => Term | undefined;
  /** The keys of the lanes that are out of the lineup, as their heads are set aside. */
  private readonly failing = new Set<string>();
  /** Does nothing on an instance that doesn't lead, where the sweep is soon enough. */
  private readonly nudge: () => void;
  private state?: DispatchState;
  private laneIndex?: LaneIndex;

  constructor(
    leadership: Leadership,
    loops: Loops,
    private readonly events: EventCenter,
    private readonly redis: RedisConnection,
    private readonly tieredQueueFactory: TieredQueueFactory,
    private readonly headCache: LaneHeadCache,
    private readonly fleet: FleetService,
    private readonly slotUsageReader: SlotUsageReader,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly records: JobStatsService,
    private readonly placementCommitter: PlacementCommitter,
    private readonly broken: BuildTerminator,
    private readonly pollSchedule: PollSchedule,
    private readonly clock: Clock,
  ) {
    this.currentTerm = leadership.perTerm((term) => {
      term.onEnd(() => this.clearBoard());
      headCache.invalidateAll();
      setImmediate(this.nudge);
      return term;
    });
    this.loop = loops.onEveryInstance({ name: 'dispatching', item: 'build', everyMs: 1000 }, async () => {
      const term = this.currentTerm();
      if (term?.working && redis.ready) return this.runOnce(term);
      await headCache.refresh();
      this.lineupUnder(await schedulingConfigService.current());
    });
    this.nudge = () => this.currentTerm() && this.loop.wake();
    headCache.onChange = (key, lane) => {
      if (lane) return this.laneIndex?.put(lane);
      this.laneIndex?.remove(key);
      this.state?.backlog.laneEmptied(key);
    };
    headCache.onUnreadable = (buildId, error) => this.loop.failed(this.itemOf(buildId), error);
    this.listen();
  }

  private listen(): void {
    const { events, headCache } = this;
    const on: typeof events.on = (name, listener) =>
      events.on(name, (payload) => {
        listener(payload);
        this.nudge();
      });
    const forget = (lane: string, buildId: number) => {
      headCache.invalidate(lane);
      this.state?.backlog.buildLeft(lane, buildId);
    };
    events.on('build.received', ({ firsts }) => {
      if (firsts.filter(({ lane, buildId }) => headCache.noteNewBuild(lane, buildId)).length > 0) this.nudge();
    });
    on('build.redo', ({ lane, buildId }) => {
      headCache.invalidate(lane);
      this.state?.attempts.invalidate(buildId);
    });
    on('build.ended', ({ lane, buildId, waited }) =>
      waited ? forget(lane, buildId) : this.state?.attempts.invalidate(buildId),
    );
    on('build.moved', ({ from, lane, buildId }) => {
      forget(from, buildId);
      headCache.invalidate(lane);
    });
    on('job.changed', ({ jobId }) => headCache.invalidateJob(jobId));
    on('relay.resumed', () => headCache.invalidateAll());
    for (const name of ['controller.registered', 'controller.changed', 'rules.changed', 'workspace.changed'] as const)
      events.on(name, this.nudge);
  }

  private async runOnce(term: Term): Promise<void> {
    const began = performance.now();
    try {
      const state = await this.boardFor(term);
      await state.backlog.refresh();
      const waitMs = await this.dispatch(state);
      this.loop.wakeIn((await state.backlog.promoteSpilled()) ? Math.min(waitMs, PROMOTE_INTERVAL_MS) : waitMs);
      this.events.record('did.dispatch', { tookMs: performance.now() - began });
      const pauseMs = Math.floor((this.laneIndex?.classes.size ?? 0) / KINDS_PER_MS);
      if (pauseMs > 0) await delay(pauseMs);
    } catch (error) {
      // A step that was half done may have left Redis and the database apart.
      this.clearBoard();
      this.headCache.invalidateAll();
      if (this.redis.ready && !isRedisUnavailable(error)) throw error;
    }
  }

  private async boardFor(term: Term): Promise<DispatchState> {
    const { state } = this;
    if (state?.term === term && (await state.generation.isIntact())) return state;
    this.clearBoard();
    const generation = await RedisGeneration.begin(this.redis, term.epoch);
    const backlog = await this.tieredQueueFactory.open(term, generation);
    const groups = new CapabilityGroups(this.redis, generation);
    return (this.state = {
      term,
      generation,
      backlog,
      groups,
      attempts: new RunningAttemptCache(this.slotUsageReader),
    });
  }

  private clearBoard(): void {
    this.state?.backlog.close();
    this.state = undefined;
  }

  private lineupUnder(config: SchedulingConfig): LaneIndex {
    if (!this.laneIndex?.config.hasSamePolicies(config)) this.laneIndex = new LaneIndex(config, this.headCache.all());
    return this.laneIndex;
  }

  private async sceneOf({ groups, attempts }: DispatchState): Promise<FleetSnapshot> {
    const [controllers, config] = await Promise.all([this.fleet.all(), this.schedulingConfigService.current()]);
    await groups.sync(controllers);
    const laneIndex = this.lineupUnder(config);
    this.sortOutFailing(laneIndex);
    const open = laneIndex.size > 0 ? await attempts.current() : [];
    const past = laneIndex.needsHistory ? await attempts.past() : [];
    const candidates = await this.candidatesOf(laneIndex, groups);
    this.pollSchedule.pollFaster(new Set([...new Set(candidates.values())].flat()));
    return new FleetSnapshot(this.clock.now().getTime(), config, controllers, open, past).withBacklog(
      laneIndex,
      candidates,
    );
  }

  /** The controllers that fit each kind. A tenant's kinds beyond `NEW_KINDS` have none until a later round. */
  private async candidatesOf({ classes }: LaneIndex, groups: CapabilityGroups): Promise<Map<string, number[]>> {
    groups.prune(classes);
    const candidates = new Map<string, number[]>();
    const asked = new Map<string, number>();
    const finding: Promise<unknown>[] = [];
    for (const [classKey, buckets] of classes) {
      const known = groups.cached(classKey);
      candidates.set(classKey, known ?? NONE);
      if (known) continue;
      const [{ tenant = '' } = {}] = buckets.values();
      const count = (asked.get(tenant) ?? 0) + 1;
      asked.set(tenant, count);
      if (count > NEW_KINDS) continue;
      finding.push(
        groups.find(classKey, needsIn(buckets.values())).then(
          (ids) => candidates.set(classKey, ids),
          (error: unknown) => lanesIn(buckets.values()).forEach((lane) => this.fail(lane, error)),
        ),
      );
    }
    await Promise.all(finding);
    if ([...asked.values()].some((count) => count > NEW_KINDS)) this.loop.wake();
    return candidates;
  }

  /** Returns how soon another round may place more, though nothing else happens. */
  private async dispatch(state: DispatchState): Promise<number> {
    const { backlog } = state;
    const snapshot = await this.sceneOf(state);
    const { placements, retryAt } = await planRound(snapshot, {
      oldestBuilds: (lane, count) => backlog.oldestBuilds(lane, count),
      statsOf: (jobId) => this.records.get(jobId),
      laneFailed: (lane, error) => this.fail(lane, error),
    });
    try {
      if (!(await this.store(state, snapshot, placements))) return 0;
    } catch (error) {
      if (placements.length === 0 || this.loop.isOutage(error)) throw error;
      for (const placement of placements)
        await this.store(state, snapshot, [placement]).catch((own: unknown) => this.fail(placement.request, own));
    }
    return placements.length > 0 ? 0 : retryAt - snapshot.now;
  }

  private async store(
    { term, backlog, attempts }: DispatchState,
    snapshot: FleetSnapshot,
    placements: Placement[],
  ): Promise<boolean> {
    if (!(await this.placementCommitter.commit(term, snapshot, placements))) return false;
    for (const { request } of placements) {
      this.loop.succeeded(request.head.id);
      backlog.buildLeft(request.key, request.head.id);
      attempts.invalidate(request.head.id);
    }
    return true;
  }

  private itemOf(buildId: number): RetryItem {
    const term = this.currentTerm();
    return term ? this.broken.asLoopItem(term, buildId, 'place it') : { id: buildId };
  }

  private fail({ key, head }: Lane, error: unknown): void {
    this.loop.failed(this.itemOf(head.id), error);
    this.failing.add(key);
  }

  /** Keeps the lanes whose heads are set aside out of the lineup, and puts back those whose pause is over. */
  private sortOutFailing(laneIndex: LaneIndex): void {
    for (const key of this.failing) {
      const lane = this.headCache.get(key);
      if (lane && this.loop.isSetAside(lane.head.id)) laneIndex.remove(key);
      else if (this.failing.delete(key) && lane) laneIndex.put(lane);
    }
  }
}
