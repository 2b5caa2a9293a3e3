import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Lane, QueuedBuild } from '../../queue/lane';
import { isStalled } from '../rules/borrowed-slots';
import { groupLimitGate } from '../rules/gates/concurrency-group.gate';
import { gateBlocksTenant, gateObjection, objectingFilter } from '../rules/placement-rules';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { type PlacementRequest, slotsOf } from '../snapshot/placement-request';
import { freeSlotsOf, type PlacementTarget } from '../snapshot/placement-target';
import { assignController, type Placement } from './assign-controller';
import { canReserveOn, reserveSlots, targetReservedFor } from './reserve-slots';
import { type BucketCursor, frontOf, lastPriorityOn, RoundQueue } from './round-queue';

/** The most builds that one round places, and so one transaction. */
export const ROUND_SIZE = 64;
const READ_AHEAD = 10;

/** What a round reads on demand, only for the lanes whose turn comes. */
export interface RoundSource {
  oldestBuilds(lane: Lane, count: number): Promise<QueuedBuild[]>;
  statsOf(jobId: number): Promise<JobStats>;
  /** Applying the rules to the lane has thrown. The round goes on without the lane, unless this method throws too. */
  laneFailed?(lane: Lane, error: unknown): void;
}

export interface RoundPlan {
  placements: Placement[];
  /**
   * When another round may place more, even if no event arrives. It is the snapshot's time if the round stopped early.
   */
  retryAt: number;
}

/** The next build of a bucket, and the controllers that would take it. */
interface Offer {
  cursor: BucketCursor;
  request: PlacementRequest;
  willing: PlacementTarget[];
  /** The build's ageing gave it the turn before a higher priority. */
  aged: boolean;
}

/**
 * Plans which waiting builds start where. It stores nothing, and enters its placements and reservations in the
 * snapshot.
 */
export const planRound = (snapshot: FleetSnapshot, source: RoundSource): Promise<RoundPlan> =>
  new Round(snapshot, source).run();

/** Offers the free slots to one lane after another, in the order of the `RoundQueue`. */
class Round {
  private readonly plan: RoundPlan = { placements: [], retryAt: Infinity };
  private readonly queue: RoundQueue;
  /** A lane's oldest builds that the round has yet to place. */
  private readonly unplaced = new Map<string, QueuedBuild[]>();

  constructor(
    private readonly snapshot: FleetSnapshot,
    private readonly source: RoundSource,
  ) {
    this.queue = new RoundQueue(
      snapshot.classes.filter(({ targets }) => targets.some((target) => this.hasFreeSlot(target))),
      snapshot,
    );
  }

  async run(): Promise<RoundPlan> {
    await this.releaseIdleReservations();
    for (
      let cursor = this.queue.first();
      cursor && this.plan.retryAt > this.snapshot.now;
      cursor = this.queue.first()
    ) {
      const offer = await this.offerTo(cursor);
      const chosen = offer && ((await this.offerToAged(cursor.priority)) ?? offer);
      if (chosen) await this.orSkip(chosen.cursor, () => this.place(chosen));
    }
    return this.plan;
  }

  private async orSkip<T>(cursor: BucketCursor, step: () => Promise<T>): Promise<T | undefined> {
    const front = frontOf(cursor);
    try {
      return await step();
    } catch (error) {
      if (!this.source.laneFailed) throw error;
      this.source.laneFailed(front.lane, error);
      return this.skip(cursor, false);
    }
  }

  private hasFreeSlot(target: PlacementTarget): boolean {
    const { drained, paused } = target.controller;
    if (drained || paused) return false;
    return (freeSlotsOf(target) > 0 && !this.snapshot.locks.holderOf(target)) || isStalled(target);
  }

  /** Ends the round, and asks for the next at once. Lanes that were skipped may be able to start now. */
  private stop(): void {
    this.plan.retryAt = this.snapshot.now;
  }

  private async requestFor(lane: Lane): Promise<PlacementRequest> {
    return this.snapshot.requestFor(lane, await this.source.statsOf(lane.job.id));
  }

  private async releaseIdleReservations(): Promise<void> {
    const { snapshot } = this;
    for (const target of snapshot.targets) {
      const { reservation } = target;
      if (!reservation) continue;
      const lane = [...snapshot.laneIndex.lanesOf(reservation.jobId)].find(
        ({ head }) => head.id === reservation.buildId,
      );
      const fits = snapshot.classes.some(({ key, targets }) => key === lane?.classKey && targets.includes(target));
      const isStillNeeded =
        fits && lane?.priority === reservation.priority && canReserveOn(target, await this.requestFor(lane), snapshot);
      if (!isStillNeeded) target.reservation = null;
    }
  }

  private offerTo(cursor: BucketCursor): Promise<Offer | undefined> {
    return this.orSkip(cursor, () => this.judge(cursor));
  }

  /** Applies the gates and filters to the bucket's next lane. If its head can't start, the round skips the whole lane. */
  private async judge(cursor: BucketCursor): Promise<Offer | undefined> {
    const { snapshot, plan } = this;
    const free = cursor.requirementClass.targets.filter((target) => this.hasFreeSlot(target));
    if (free.length === 0) {
      this.queue.dropClass(cursor.requirementClass);
      return undefined;
    }
    const { lane } = frontOf(cursor);
    if (gateObjection(lane, snapshot)) return this.skip(cursor, gateBlocksTenant(lane, snapshot));
    const request = await this.requestFor(lane);
    const objecting = free.map((target) => objectingFilter(target, request, snapshot));
    const willing = free.filter((_, index) => !objecting[index]);
    if (willing.length > 0) return { cursor, request, willing, aged: false };

    for (const [index, target] of free.entries())
      plan.retryAt = Math.min(plan.retryAt, objecting[index]?.endsAt?.(target, request, snapshot) ?? Infinity);
    if (slotsOf(request) > 1 && reserveSlots(cursor.requirementClass.targets, request, snapshot)) this.stop();
    const blocksTenant = free.every((target, index) => objecting[index]?.blocksWholeTenant?.(target, snapshot));
    return this.skip(cursor, blocksTenant);
  }

  /** Skips the bucket's next lane, or all of its lanes if they would all meet the same objection. */
  private skip(cursor: BucketCursor, wholeBucket: boolean): undefined {
    if (wholeBucket) this.queue.drop(cursor);
    else this.queue.advance(cursor);
    return undefined;
  }

  /** Aged builds get every other start of a controller, so that an old backlog can't shut out a higher priority. */
  private async offerToAged(priority: number): Promise<Offer | undefined> {
    const lastPriorities = new Map<PlacementTarget, number>();
    const isDue = (target: PlacementTarget) => {
      const last = lastPriorities.get(target) ?? lastPriorityOn(target);
      lastPriorities.set(target, last);
      return last >= priority;
    };
    const hasDueTarget = ({ requirementClass }: BucketCursor) =>
      requirementClass.targets.some((target) => this.hasFreeSlot(target) && isDue(target));
    for (const cursor of this.queue.aged(priority, hasDueTarget)) {
      const offer = await this.offerTo(cursor);
      const willing = offer?.willing.filter(isDue) ?? [];
      if (offer && willing.length > 0) return { ...offer, willing, aged: true };
    }
    return undefined;
  }

  private async place({ cursor, request, willing, aged }: Offer): Promise<void> {
    const { snapshot, queue, plan } = this;
    const builds = this.unplaced.get(request.key) ?? (await this.readAhead(cursor));
    // The head has just left the queue, or a rerun has been put before it.
    if (builds[0]?.id !== request.head.id) return queue.advance(cursor, builds[0]);
    builds.shift();
    const reserved = targetReservedFor(request.head.id, snapshot);
    const placement = assignController(
      reserved && willing.includes(reserved) ? [reserved] : willing,
      request,
      snapshot,
      aged,
    );
    queue.advance(cursor, builds[0]);
    if (placement) plan.placements.push(placement);
    if (reserved) reserved.reservation = null;
    if (
      reserved ||
      plan.placements.length === ROUND_SIZE ||
      (request.group && !groupLimitGate.objection(request, snapshot))
    )
      this.stop();
  }

  /**
   * Returns the oldest builds of the bucket's next lane. The lanes that may follow are read at the same time, as a busy
   * leader waits long for each answer.
   */
  private async readAhead(cursor: BucketCursor): Promise<QueuedBuild[]> {
    const { source } = this;
    const freeSlots = cursor.requirementClass.targets.reduce(
      (sum, target) => sum + Math.max(0, freeSlotsOf(target)),
      0,
    );
    const placeable = Math.min(Math.max(1, freeSlots), ROUND_SIZE - this.plan.placements.length);
    const next = cursor.entries.slice(
      Math.max(0, cursor.remaining - Math.min(placeable, READ_AHEAD)),
      cursor.remaining,
    );
    const lanes = next.map(({ lane }) => lane).filter(({ key }) => !this.unplaced.has(key));
    await Promise.all(
      lanes.flatMap((lane) => [
        source.oldestBuilds(lane, placeable).then((builds) => this.unplaced.set(lane.key, builds)),
        source.statsOf(lane.job.id),
      ]),
    );
    return this.unplaced.get(frontOf(cursor).lane.key) ?? [];
  }
}
