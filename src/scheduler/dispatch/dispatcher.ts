import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { PollSchedule } from '../../health/poll-schedule';
import { Clock } from '../../platform/database/clock';
import { RedisGeneration } from '../../platform/redis/redis-generation';
import { Leadership } from '../../platform/leadership/leadership';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { isRedisUnavailable, RedisConnection } from '../../platform/redis/redis-connection';
import type { RetryItem } from '../../platform/loops/retries';
import { Term } from '../../platform/leadership/term';
import { TieredQueue, PROMOTE_INTERVAL_MS } from '../../queue/tiered-queue';
import { TieredQueueFactory } from '../../queue/tiered-queue-factory';
import type { Lane } from '../../queue/lane';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { PlacementCommitter } from './placement-committer';
import { CapabilityGroups } from '../groups/capability-groups';
import { lanesIn, LaneIndex, needsIn } from '../snapshot/lane-index';
import { SlotUsageReader } from '../snapshot/slot-usage-reader';
import { RunningAttemptCache } from './running-attempt-cache';
import { planRound } from './plan-round';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Placement } from './assign-controller';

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
  private board?: DispatchState;
  private lineup?: LaneIndex;

  constructor(
    leadership: Leadership,
    loops: Loops,
    private readonly events: EventCenter,
    private readonly redis: RedisConnection,
    private readonly tieredQueueFactory: TieredQueueFactory,
    private readonly book: LaneHeadCache,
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
      book.invalidateAll();
      setImmediate(this.nudge);
      return term;
    });
    this.loop = loops.onEveryInstance({ name: 'dispatching', item: 'build', everyMs: 1000 }, async () => {
      const term = this.currentTerm();
      if (term?.working && redis.ready) return this.runOnce(term);
      await book.refresh();
      this.lineupUnder(await schedulingConfigService.current());
    });
    this.nudge = () => this.currentTerm() && this.loop.wake();
    book.onChange = (key, lane) => {
      if (lane) return this.lineup?.put(lane);
      this.lineup?.remove(key);
      this.board?.backlog.laneEmptied(key);
    };
    book.onUnreadable = (buildId, error) => this.loop.failed(this.itemOf(buildId), error);
    this.listen();
  }

  private listen(): void {
    const { events, book } = this;
    const on: typeof events.on = (name, listener) =>
      events.on(name, (payload) => {
        listener(payload);
        this.nudge();
      });
    const forget = (lane: string, buildId: number) => {
      book.invalidate(lane);
      this.board?.backlog.buildLeft(lane, buildId);
    };
    events.on('build.received', ({ firsts }) => {
      if (firsts.filter(({ lane, buildId }) => book.noteNewBuild(lane, buildId)).length > 0) this.nudge();
    });
    on('build.redo', ({ lane, buildId }) => {
      book.invalidate(lane);
      this.board?.attempts.invalidate(buildId);
    });
    on('build.ended', ({ lane, buildId, waited }) =>
      waited ? forget(lane, buildId) : this.board?.attempts.invalidate(buildId),
    );
    on('build.moved', ({ from, lane, buildId }) => {
      forget(from, buildId);
      book.invalidate(lane);
    });
    on('job.changed', ({ jobId }) => book.invalidateJob(jobId));
    on('relay.resumed', () => book.invalidateAll());
    for (const name of ['controller.registered', 'controller.changed', 'rules.changed', 'workspace.changed'] as const)
      events.on(name, this.nudge);
  }

  private async runOnce(term: Term): Promise<void> {
    const began = performance.now();
    try {
      const board = await this.boardFor(term);
      await board.backlog.refresh();
      const waitMs = await this.dispatch(board);
      this.loop.wakeIn((await board.backlog.promoteSpilled()) ? Math.min(waitMs, PROMOTE_INTERVAL_MS) : waitMs);
      this.events.record('did.dispatch', { tookMs: performance.now() - began });
      const pauseMs = Math.floor((this.lineup?.classes.size ?? 0) / KINDS_PER_MS);
      if (pauseMs > 0) await delay(pauseMs);
    } catch (error) {
      // A step that was half done may have left Redis and the database apart.
      this.clearBoard();
      this.book.invalidateAll();
      if (this.redis.ready && !isRedisUnavailable(error)) throw error;
    }
  }

  private async boardFor(term: Term): Promise<DispatchState> {
    const { board } = this;
    if (board?.term === term && (await board.generation.isIntact())) return board;
    this.clearBoard();
    const generation = await RedisGeneration.begin(this.redis, term.epoch);
    const backlog = await this.tieredQueueFactory.open(term, generation);
    const groups = new CapabilityGroups(this.redis, generation);
    return (this.board = {
      term,
      generation,
      backlog,
      groups,
      attempts: new RunningAttemptCache(this.slotUsageReader),
    });
  }

  private clearBoard(): void {
    this.board?.backlog.close();
    this.board = undefined;
  }

  private lineupUnder(rules: SchedulingConfig): LaneIndex {
    if (!this.lineup?.config.hasSamePolicies(rules)) this.lineup = new LaneIndex(rules, this.book.all());
    return this.lineup;
  }

  private async sceneOf({ groups, attempts }: DispatchState): Promise<FleetSnapshot> {
    const [controllers, rules] = await Promise.all([this.fleet.all(), this.schedulingConfigService.current()]);
    await groups.sync(controllers);
    const lineup = this.lineupUnder(rules);
    this.sortOutFailing(lineup);
    const open = lineup.size > 0 ? await attempts.current() : [];
    const past = lineup.needsHistory ? await attempts.past() : [];
    const candidates = await this.candidatesOf(lineup, groups);
    this.pollSchedule.pollFaster(new Set([...new Set(candidates.values())].flat()));
    return new FleetSnapshot(this.clock.now().getTime(), rules, controllers, open, past).withBacklog(
      lineup,
      candidates,
    );
  }

  /** The controllers that fit each kind. A tenant's kinds beyond `NEW_KINDS` have none until a later round. */
  private async candidatesOf({ classes: kinds }: LaneIndex, groups: CapabilityGroups): Promise<Map<string, number[]>> {
    groups.prune(kinds);
    const candidates = new Map<string, number[]>();
    const asked = new Map<string, number>();
    const finding: Promise<unknown>[] = [];
    for (const [kind, ranks] of kinds) {
      const known = groups.cached(kind);
      candidates.set(kind, known ?? NONE);
      if (known) continue;
      const [{ tenant = '' } = {}] = ranks.values();
      const count = (asked.get(tenant) ?? 0) + 1;
      asked.set(tenant, count);
      if (count > NEW_KINDS) continue;
      finding.push(
        groups.find(kind, needsIn(ranks.values())).then(
          (ids) => candidates.set(kind, ids),
          (error: unknown) => lanesIn(ranks.values()).forEach((lane) => this.fail(lane, error)),
        ),
      );
    }
    await Promise.all(finding);
    if ([...asked.values()].some((count) => count > NEW_KINDS)) this.loop.wake();
    return candidates;
  }

  /** Returns how soon another round may place more, though nothing else happens. */
  private async dispatch(board: DispatchState): Promise<number> {
    const { backlog } = board;
    const scene = await this.sceneOf(board);
    const { placements, retryAt } = await planRound(scene, {
      oldestBuilds: (lane, count) => backlog.oldestBuilds(lane, count),
      statsOf: (jobId) => this.records.get(jobId),
      laneFailed: (lane, error) => this.fail(lane, error),
    });
    try {
      if (!(await this.store(board, scene, placements))) return 0;
    } catch (error) {
      if (placements.length === 0 || this.loop.isOutage(error)) throw error;
      for (const placement of placements)
        await this.store(board, scene, [placement]).catch((own: unknown) => this.fail(placement.request, own));
    }
    return placements.length > 0 ? 0 : retryAt - scene.now;
  }

  private async store(
    { term, backlog, attempts }: DispatchState,
    scene: FleetSnapshot,
    placements: Placement[],
  ): Promise<boolean> {
    if (!(await this.placementCommitter.commit(term, scene, placements))) return false;
    for (const { request: demand } of placements) {
      this.loop.succeeded(demand.head.id);
      backlog.buildLeft(demand.key, demand.head.id);
      attempts.invalidate(demand.head.id);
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
  private sortOutFailing(lineup: LaneIndex): void {
    for (const key of this.failing) {
      const lane = this.book.get(key);
      if (lane && this.loop.isSetAside(lane.head.id)) lineup.remove(key);
      else if (this.failing.delete(key) && lane) lineup.put(lane);
    }
  }
}
