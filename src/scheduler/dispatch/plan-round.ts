import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Lane, QueuedBuild } from '../../queue/lane';
import { groupLimitGate } from '../rules/gates/concurrency-group.gate';
import { gateBlocksTenant, gateObjection, objectingFilter } from '../rules/placement-rules';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { freeSlotsOf, type PlacementRequest, type PlacementTarget, slotsOf } from '../snapshot/placement-target';
import { assignController, type Placement } from './assign-controller';
import { canReserveOn, reserveSlots, targetReservedFor } from './reserve-slots';
import { type BucketCursor, frontOf, lastPriorityOn, RoundQueue } from './round-queue';

/** Builds placed in one transaction. */
export const ROUND_SIZE = 64;
const READ_AHEAD = 10;

/** What a round reads only of the lanes whose turn comes. */
export interface RoundSource {
  oldestBuilds(lane: Lane, count: number): Promise<QueuedBuild[]>;
  statsOf(jobId: number): Promise<JobStats>;
  /** Judging the lane has failed. The round goes on without it, unless this throws. */
  laneFailed?(lane: Lane, error: unknown): void;
}

export interface RoundPlan {
  placements: Placement[];
  /** When another round may place more though nothing else happens. It is now if this one stopped early. */
  retryAt: number;
}

/** A file's front, which can start on any of the willing seats. */
interface Offer {
  cursor: BucketCursor;
  request: PlacementRequest;
  willing: PlacementTarget[];
  aged: boolean;
}

/** Gives free slots to the heads of the scene's lanes. What it places and reserves, it enters in the scene. */
export const planRound = (snapshot: FleetSnapshot, source: RoundSource): Promise<RoundPlan> =>
  new Round(snapshot, source).run();

class Round {
  private readonly plan: RoundPlan = { placements: [], retryAt: Infinity };
  private readonly queue: RoundQueue;
  /** A lane's oldest builds that the round has yet to place. */
  private readonly builds = new Map<string, QueuedBuild[]>();

  constructor(
    private readonly fleetSnapshot: FleetSnapshot,
    private readonly source: RoundSource,
  ) {
    this.queue = new RoundQueue(
      fleetSnapshot.classes.filter(({ targets }) => targets.some((target) => this.isOpen(target))),
      fleetSnapshot,
    );
  }

  async run(): Promise<RoundPlan> {
    await this.releaseIdleReservations();
    for (
      let cursor = this.queue.first();
      cursor && this.plan.retryAt > this.fleetSnapshot.now;
      cursor = this.queue.first()
    ) {
      const offer = await this.offerTo(cursor);
      const chosen = offer && ((await this.offerToAged(cursor.priority)) ?? offer);
      if (chosen) await this.orPassOver(chosen.cursor, () => this.place(chosen));
    }
    return this.plan;
  }

  private async orPassOver<T>(cursor: BucketCursor, step: () => Promise<T>): Promise<T | undefined> {
    const front = frontOf(cursor);
    try {
      return await step();
    } catch (error) {
      if (!this.source.laneFailed) throw error;
      this.source.laneFailed(front.lane, error);
      return this.passOver(cursor, false);
    }
  }

  private isOpen(target: PlacementTarget): boolean {
    const { drained, paused } = target.controller;
    return !drained && !paused && freeSlotsOf(target) > 0 && !this.fleetSnapshot.locks.holderOf(target);
  }

  /** Lanes that were passed over may be able to start now, and a new round gives them their turn. */
  private stop(): void {
    this.plan.retryAt = this.fleetSnapshot.now;
  }

  private async requestFor(lane: Lane): Promise<PlacementRequest> {
    return this.fleetSnapshot.requestFor(lane, await this.source.statsOf(lane.job.id));
  }

  private async releaseIdleReservations(): Promise<void> {
    const { fleetSnapshot: snapshot } = this;
    for (const target of snapshot.targets) {
      const { reservation } = target;
      if (!reservation) continue;
      const lane = [...snapshot.laneIndex.lanesOf(reservation.jobId)].find(
        ({ head }) => head.id === reservation.buildId,
      );
      const fits = snapshot.classes.some(({ key, targets }) => key === lane?.classKey && targets.includes(target));
      const holds =
        fits && lane?.priority === reservation.priority && canReserveOn(target, await this.requestFor(lane), snapshot);
      if (!holds) target.reservation = null;
    }
  }

  private offerTo(cursor: BucketCursor): Promise<Offer | undefined> {
    return this.orPassOver(cursor, () => this.judge(cursor));
  }

  /** A front that can't start leaves the line, as nothing behind it in its lane can either. */
  private async judge(cursor: BucketCursor): Promise<Offer | undefined> {
    const { fleetSnapshot: snapshot, plan } = this;
    const open = cursor.requirementClass.targets.filter((target) => this.isOpen(target));
    if (open.length === 0) {
      this.queue.dropClass(cursor.requirementClass);
      return undefined;
    }
    const { lane } = frontOf(cursor);
    if (gateObjection(lane, snapshot)) return this.passOver(cursor, gateBlocksTenant(lane, snapshot));
    const request = await this.requestFor(lane);
    const objectors = open.map((target) => objectingFilter(target, request, snapshot));
    const willing = open.filter((_, index) => !objectors[index]);
    if (willing.length > 0) return { cursor, request, willing, aged: false };

    for (const [index, target] of open.entries())
      plan.retryAt = Math.min(plan.retryAt, objectors[index]?.endsAt?.(target, request, snapshot) ?? Infinity);
    if (slotsOf(request) > 1 && reserveSlots(cursor.requirementClass.targets, request, snapshot)) this.stop();
    const shutOut = open.every((target, index) => objectors[index]?.blocksWholeTenant?.(target, snapshot));
    return this.passOver(cursor, shutOut);
  }

  /** `whole` spares a walk through lanes that would all be told the same. */
  private passOver(cursor: BucketCursor, whole: boolean): undefined {
    if (whole) this.queue.drop(cursor);
    else this.queue.advance(cursor);
    return undefined;
  }

  /** Aged builds get every other start of a controller, so that an old backlog can't shut out a higher priority. */
  private async offerToAged(priority: number): Promise<Offer | undefined> {
    const lasts = new Map<PlacementTarget, number>();
    const isDue = (target: PlacementTarget) => {
      const last = lasts.get(target) ?? lastPriorityOn(target);
      lasts.set(target, last);
      return last >= priority;
    };
    const hasDueSeat = ({ requirementClass: classKey }: BucketCursor) =>
      classKey.targets.some((target) => this.isOpen(target) && isDue(target));
    for (const cursor of this.queue.aged(priority, hasDueSeat)) {
      const offer = await this.offerTo(cursor);
      const willing = offer?.willing.filter(isDue) ?? [];
      if (offer && willing.length > 0) return { ...offer, willing, aged: true };
    }
    return undefined;
  }

  private async place({ cursor, request, willing, aged }: Offer): Promise<void> {
    const { fleetSnapshot: snapshot, queue, plan } = this;
    const builds = this.builds.get(request.key) ?? (await this.readAhead(cursor));
    // The head that was judged has just left the queue, or a rerun has come before it.
    if (builds[0]?.id !== request.head.id) return queue.advance(cursor, builds[0]);
    builds.shift();
    const held = targetReservedFor(request.head.id, snapshot);
    const placement = assignController(held && willing.includes(held) ? [held] : willing, request, snapshot, aged);
    queue.advance(cursor, builds[0]);
    if (placement) plan.placements.push(placement);
    if (held) held.reservation = null;
    if (
      held ||
      plan.placements.length === ROUND_SIZE ||
      (request.group && !groupLimitGate.objection(request, snapshot))
    )
      this.stop();
  }

  /** Gives the front's builds. The lanes that may be next are read beside it, as a busy leader waits long for each answer. */
  private async readAhead(cursor: BucketCursor): Promise<QueuedBuild[]> {
    const { source } = this;
    const free = cursor.requirementClass.targets.reduce((sum, target) => sum + Math.max(0, freeSlotsOf(target)), 0);
    const room = Math.min(free, ROUND_SIZE - this.plan.placements.length);
    const next = cursor.entries.slice(Math.max(0, cursor.remaining - Math.min(room, READ_AHEAD)), cursor.remaining);
    const lanes = next.map(({ lane }) => lane).filter(({ key }) => !this.builds.has(key));
    await Promise.all(
      lanes.flatMap((lane) => [
        source.oldestBuilds(lane, room).then((builds) => this.builds.set(lane.key, builds)),
        source.statsOf(lane.job.id),
      ]),
    );
    return this.builds.get(frontOf(cursor).lane.key) ?? [];
  }
}
