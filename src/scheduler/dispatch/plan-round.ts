import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Lane, QueuedBuild } from '../../queue/lane';
import { groupLimitGate } from '../rules/gates/concurrency-group.gate';
import { type BucketCursor, frontOf, lastPriorityOn, RoundQueue } from './round-queue';
import { type PlacementRequest, freeSlotsOf, type PlacementTarget, slotsOf } from '../snapshot/placement-target';
import { gateObjection, gateBlocksTenant, objectingFilter } from '../rules/placement-rules';
import { canReserveOn, reserveSlots, targetReservedFor } from './reserve-slots';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { type Placement, assignController } from './assign-controller';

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
  file: BucketCursor;
  demand: PlacementRequest;
  willing: PlacementTarget[];
  aged: boolean;
}

/** Gives free slots to the heads of the scene's lanes. What it places and reserves, it enters in the scene. */
export const planRound = (scene: FleetSnapshot, source: RoundSource): Promise<RoundPlan> =>
  new Round(scene, source).run();

class Round {
  private readonly plan: RoundPlan = { placements: [], retryAt: Infinity };
  private readonly line: RoundQueue;
  /** A lane's oldest builds that the round has yet to place. */
  private readonly waiters = new Map<string, QueuedBuild[]>();

  constructor(
    private readonly fleetSnapshot: FleetSnapshot,
    private readonly source: RoundSource,
  ) {
    this.line = new RoundQueue(
      fleetSnapshot.classes.filter(({ targets: seats }) => seats.some((seat) => this.isOpen(seat))),
      fleetSnapshot,
    );
  }

  async run(): Promise<RoundPlan> {
    await this.releaseIdleReservations();
    for (let file = this.line.first(); file && this.plan.retryAt > this.fleetSnapshot.now; file = this.line.first()) {
      const offer = await this.offerTo(file);
      const chosen = offer && ((await this.offerToAged(file.priority)) ?? offer);
      if (chosen) await this.orPassOver(chosen.file, () => this.place(chosen));
    }
    return this.plan;
  }

  private async orPassOver<T>(file: BucketCursor, step: () => Promise<T>): Promise<T | undefined> {
    const front = frontOf(file);
    try {
      return await step();
    } catch (error) {
      if (!this.source.laneFailed) throw error;
      this.source.laneFailed(front.lane, error);
      return this.passOver(file, false);
    }
  }

  private isOpen(seat: PlacementTarget): boolean {
    const { drained, paused } = seat.controller;
    return !drained && !paused && freeSlotsOf(seat) > 0 && !this.fleetSnapshot.locks.holderOf(seat);
  }

  /** Lanes that were passed over may be able to start now, and a new round gives them their turn. */
  private stop(): void {
    this.plan.retryAt = this.fleetSnapshot.now;
  }

  private async demandOf(lane: Lane): Promise<PlacementRequest> {
    return this.fleetSnapshot.requestFor(lane, await this.source.statsOf(lane.job.id));
  }

  private async releaseIdleReservations(): Promise<void> {
    const { fleetSnapshot: scene } = this;
    for (const seat of scene.targets) {
      const { reservation } = seat;
      if (!reservation) continue;
      const lane = [...scene.laneIndex.lanesOf(reservation.jobId)].find(({ head }) => head.id === reservation.buildId);
      const fits = scene.classes.some(({ key, targets: seats }) => key === lane?.classKey && seats.includes(seat));
      const holds =
        fits && lane?.priority === reservation.priority && canReserveOn(seat, await this.demandOf(lane), scene);
      if (!holds) seat.reservation = null;
    }
  }

  private offerTo(file: BucketCursor): Promise<Offer | undefined> {
    return this.orPassOver(file, () => this.judge(file));
  }

  /** A front that can't start leaves the line, as nothing behind it in its lane can either. */
  private async judge(file: BucketCursor): Promise<Offer | undefined> {
    const { fleetSnapshot: scene, plan } = this;
    const open = file.requirementClass.targets.filter((seat) => this.isOpen(seat));
    if (open.length === 0) {
      this.line.dropClass(file.requirementClass);
      return undefined;
    }
    const { lane } = frontOf(file);
    if (gateObjection(lane, scene)) return this.passOver(file, gateBlocksTenant(lane, scene));
    const demand = await this.demandOf(lane);
    const objectors = open.map((seat) => objectingFilter(seat, demand, scene));
    const willing = open.filter((_, index) => !objectors[index]);
    if (willing.length > 0) return { file, demand, willing, aged: false };

    for (const [index, seat] of open.entries())
      plan.retryAt = Math.min(plan.retryAt, objectors[index]?.endsAt?.(seat, demand, scene) ?? Infinity);
    if (slotsOf(demand) > 1 && reserveSlots(file.requirementClass.targets, demand, scene)) this.stop();
    const shutOut = open.every((seat, index) => objectors[index]?.blocksWholeTenant?.(seat, scene));
    return this.passOver(file, shutOut);
  }

  /** `whole` spares a walk through lanes that would all be told the same. */
  private passOver(file: BucketCursor, whole: boolean): undefined {
    if (whole) this.line.drop(file);
    else this.line.advance(file);
    return undefined;
  }

  /** Aged builds get every other start of a controller, so that an old backlog can't shut out a higher priority. */
  private async offerToAged(priority: number): Promise<Offer | undefined> {
    const lasts = new Map<PlacementTarget, number>();
    const isDue = (seat: PlacementTarget) => {
      const last = lasts.get(seat) ?? lastPriorityOn(seat);
      lasts.set(seat, last);
      return last >= priority;
    };
    const hasDueSeat = ({ requirementClass: kind }: BucketCursor) =>
      kind.targets.some((seat) => this.isOpen(seat) && isDue(seat));
    for (const file of this.line.aged(priority, hasDueSeat)) {
      const offer = await this.offerTo(file);
      const willing = offer?.willing.filter(isDue) ?? [];
      if (offer && willing.length > 0) return { ...offer, willing, aged: true };
    }
    return undefined;
  }

  private async place({ file, demand, willing, aged }: Offer): Promise<void> {
    const { fleetSnapshot: scene, line, plan } = this;
    const waiters = this.waiters.get(demand.key) ?? (await this.readAhead(file));
    // The head that was judged has just left the queue, or a rerun has come before it.
    if (waiters[0]?.id !== demand.head.id) return line.advance(file, waiters[0]);
    waiters.shift();
    const held = targetReservedFor(demand.head.id, scene);
    const placement = assignController(held && willing.includes(held) ? [held] : willing, demand, scene, aged);
    line.advance(file, waiters[0]);
    if (placement) plan.placements.push(placement);
    if (held) held.reservation = null;
    if (held || plan.placements.length === ROUND_SIZE || (demand.group && !groupLimitGate.objection(demand, scene)))
      this.stop();
  }

  /** Gives the front's builds. The lanes that may be next are read beside it, as a busy leader waits long for each answer. */
  private async readAhead(file: BucketCursor): Promise<QueuedBuild[]> {
    const { source } = this;
    const free = file.requirementClass.targets.reduce((sum, seat) => sum + Math.max(0, freeSlotsOf(seat)), 0);
    const room = Math.min(free, ROUND_SIZE - this.plan.placements.length);
    const next = file.entries.slice(Math.max(0, file.remaining - Math.min(room, READ_AHEAD)), file.remaining);
    const lanes = next.map(({ lane }) => lane).filter(({ key }) => !this.waiters.has(key));
    await Promise.all(
      lanes.flatMap((lane) => [
        source.oldestBuilds(lane, room).then((waiters) => this.waiters.set(lane.key, waiters)),
        source.statsOf(lane.job.id),
      ]),
    );
    return this.waiters.get(frontOf(file).lane.key) ?? [];
  }
}
