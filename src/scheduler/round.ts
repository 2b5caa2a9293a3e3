import type { TrackRecord } from '../builds/track-records';
import type { Lane, Waiter } from '../queue/lane';
import { groupLimit } from './gates/group';
import { type File, frontOf, lastPriorityOn, Line } from './line';
import { type Demand, freeSlotsOf, type Seat, slotsOf } from './placement';
import { gateObjection, holdsTenant, objector } from './policy';
import { canGatherOn, gather, seatHeldFor } from './reservations';
import type { Scene } from './scene';
import { type Placement, seatOn } from './seating';

/** Builds placed in one transaction. */
export const ROUND_SIZE = 64;
const READ_AHEAD = 10;

/** What a round reads only of the lanes whose turn comes. */
export interface Source {
  oldest(lane: Lane, count: number): Promise<Waiter[]>;
  recordOf(jobId: number): Promise<TrackRecord>;
  /** Judging the lane has failed. The round goes on without it, unless this throws. */
  failed?(lane: Lane, error: unknown): void;
}

export interface Plan {
  placements: Placement[];
  /** When another round may place more though nothing else happens. It is now if this one stopped early. */
  retryAt: number;
}

/** A file's front, which can start on any of the willing seats. */
interface Offer {
  file: File;
  demand: Demand;
  willing: Seat[];
  aged: boolean;
}

/** Gives free slots to the heads of the scene's lanes. What it places and reserves, it enters in the scene. */
export const planRound = (scene: Scene, source: Source): Promise<Plan> => new Round(scene, source).run();

class Round {
  private readonly plan: Plan = { placements: [], retryAt: Infinity };
  private readonly line: Line;
  /** A lane's oldest builds that the round has yet to place. */
  private readonly waiters = new Map<string, Waiter[]>();

  constructor(
    private readonly scene: Scene,
    private readonly source: Source,
  ) {
    this.line = new Line(
      scene.kinds.filter(({ seats }) => seats.some((seat) => this.isOpen(seat))),
      scene,
    );
  }

  async run(): Promise<Plan> {
    await this.releaseIdleReservations();
    for (let file = this.line.first(); file && this.plan.retryAt > this.scene.now; file = this.line.first()) {
      const offer = await this.offerTo(file);
      const chosen = offer && ((await this.offerToAged(file.priority)) ?? offer);
      if (chosen) await this.orPassOver(chosen.file, () => this.place(chosen));
    }
    return this.plan;
  }

  private async orPassOver<T>(file: File, step: () => Promise<T>): Promise<T | undefined> {
    const front = frontOf(file);
    try {
      return await step();
    } catch (error) {
      if (!this.source.failed) throw error;
      this.source.failed(front.lane, error);
      return this.passOver(file, false);
    }
  }

  private isOpen(seat: Seat): boolean {
    const { drained, paused } = seat.controller;
    return !drained && !paused && freeSlotsOf(seat) > 0 && !this.scene.locks.holderOf(seat);
  }

  /** Lanes that were passed over may be able to start now, and a new round gives them their turn. */
  private stop(): void {
    this.plan.retryAt = this.scene.now;
  }

  private async demandOf(lane: Lane): Promise<Demand> {
    return this.scene.demandOf(lane, await this.source.recordOf(lane.job.id));
  }

  private async releaseIdleReservations(): Promise<void> {
    const { scene } = this;
    for (const seat of scene.seats) {
      const { reservation } = seat;
      if (!reservation) continue;
      const lane = [...scene.lineup.of(reservation.jobId)].find(({ head }) => head.id === reservation.buildId);
      const fits = scene.kinds.some(({ key, seats }) => key === lane?.kind && seats.includes(seat));
      const holds =
        fits && lane?.priority === reservation.priority && canGatherOn(seat, await this.demandOf(lane), scene);
      if (!holds) seat.reservation = null;
    }
  }

  private offerTo(file: File): Promise<Offer | undefined> {
    return this.orPassOver(file, () => this.judge(file));
  }

  /** A front that can't start leaves the line, as nothing behind it in its lane can either. */
  private async judge(file: File): Promise<Offer | undefined> {
    const { scene, plan } = this;
    const open = file.kind.seats.filter((seat) => this.isOpen(seat));
    if (open.length === 0) {
      this.line.dropKind(file.kind);
      return undefined;
    }
    const { lane } = frontOf(file);
    if (gateObjection(lane, scene)) return this.passOver(file, holdsTenant(lane, scene));
    const demand = await this.demandOf(lane);
    const objectors = open.map((seat) => objector(seat, demand, scene));
    const willing = open.filter((_, index) => !objectors[index]);
    if (willing.length > 0) return { file, demand, willing, aged: false };

    for (const [index, seat] of open.entries())
      plan.retryAt = Math.min(plan.retryAt, objectors[index]?.endsAt?.(seat, demand, scene) ?? Infinity);
    if (slotsOf(demand) > 1 && gather(file.kind.seats, demand, scene)) this.stop();
    const shutOut = open.every((seat, index) => objectors[index]?.toAll?.(seat, scene));
    return this.passOver(file, shutOut);
  }

  /** `whole` spares a walk through lanes that would all be told the same. */
  private passOver(file: File, whole: boolean): undefined {
    if (whole) this.line.drop(file);
    else this.line.advance(file);
    return undefined;
  }

  /** Aged builds get every other start of a controller, so that an old backlog can't shut out a higher priority. */
  private async offerToAged(priority: number): Promise<Offer | undefined> {
    const lasts = new Map<Seat, number>();
    const isDue = (seat: Seat) => {
      const last = lasts.get(seat) ?? lastPriorityOn(seat);
      lasts.set(seat, last);
      return last >= priority;
    };
    const hasDueSeat = ({ kind }: File) => kind.seats.some((seat) => this.isOpen(seat) && isDue(seat));
    for (const file of this.line.aged(priority, hasDueSeat)) {
      const offer = await this.offerTo(file);
      const willing = offer?.willing.filter(isDue) ?? [];
      if (offer && willing.length > 0) return { ...offer, willing, aged: true };
    }
    return undefined;
  }

  private async place({ file, demand, willing, aged }: Offer): Promise<void> {
    const { scene, line, plan } = this;
    const waiters = this.waiters.get(demand.key) ?? (await this.readAhead(file));
    // The head that was judged has just left the queue, or a rerun has come before it.
    if (waiters[0]?.id !== demand.head.id) return line.advance(file, waiters[0]);
    waiters.shift();
    const held = seatHeldFor(demand.head.id, scene);
    const placement = seatOn(held && willing.includes(held) ? [held] : willing, demand, scene, aged);
    line.advance(file, waiters[0]);
    if (placement) plan.placements.push(placement);
    if (held) held.reservation = null;
    if (held || plan.placements.length === ROUND_SIZE || (demand.group && !groupLimit.objection(demand, scene)))
      this.stop();
  }

  /** Gives the front's builds. The lanes that may be next are read beside it, as a busy leader waits long for each answer. */
  private async readAhead(file: File): Promise<Waiter[]> {
    const { source } = this;
    const free = file.kind.seats.reduce((sum, seat) => sum + Math.max(0, freeSlotsOf(seat)), 0);
    const room = Math.min(free, ROUND_SIZE - this.plan.placements.length);
    const next = file.runners.slice(Math.max(0, file.left - Math.min(room, READ_AHEAD)), file.left);
    const lanes = next.map(({ lane }) => lane).filter(({ key }) => !this.waiters.has(key));
    await Promise.all(
      lanes.flatMap((lane) => [
        source.oldest(lane, room).then((waiters) => this.waiters.set(lane.key, waiters)),
        source.recordOf(lane.job.id),
      ]),
    );
    return this.waiters.get(frontOf(file).lane.key) ?? [];
  }
}
