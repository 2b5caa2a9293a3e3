import { setImmediate as nextTurn } from 'node:timers/promises';
import type { TrackRecord } from '../builds/track-records';
import type { Lane, Waiter } from '../queue/lane';
import { type Expectation, expectedEnd } from './durations';
import type { Occupant } from './placement';
import { planRound, ROUND_SIZE, type Source } from './round';
import type { Scene } from './scene';
import type { Placement } from './seating';

/** A forecast looks this many builds ahead, and gives up sooner where each round has many lanes and seats to go through. */
const MOST_PLACED = 2000;
const MOST_WORK = 400_000;
/** Or once it has seen enough to extrapolate from, when its time is up. */
const LEAST_PLACED = 20;
const WORK_PER_TURN = 5000;
/** Older than any start that counts against a controller. */
const STARTED_MS = 1000;
const PAGE = 4 * ROUND_SIZE;

export interface Archive {
  /** How long a forecast from it may take. */
  budgetMs?: number;
  /** The lane's oldest builds after `afterId`. */
  waiters(lane: Lane, count: number, afterId: number): Promise<Waiter[]>;
  recordOf(jobId: number): Promise<TrackRecord>;
}

export type Step = { at: number } & ({ placed: Placement } | { ended: Occupant; guessed: boolean });

/**
 * What the scheduler will do if nothing more is submitted and every build takes its job's average. It runs the real
 * rounds on the scene, which it uses up.
 */
export class Forecast implements Source {
  /** The steps ended at the limit of its work, and not for want of anything that could happen. */
  cutShort = false;
  private readonly ends = new Map<Occupant, Expectation>();
  private readonly read = new Map<string, { waiters: Waiter[]; lastId: number; all: boolean }>();
  private readonly records = new Map<number, TrackRecord>();
  private readonly candidates: Map<string, number[]>;

  constructor(
    private readonly scene: Scene,
    private readonly archive: Archive,
  ) {
    this.candidates = new Map(scene.kinds.map(({ key, seats }) => [key, seats.map(({ controller }) => controller.id)]));
  }

  async *steps(): AsyncGenerator<Step> {
    const { scene } = this;
    for (const { controller, occupants } of scene.seats)
      if (controller.state !== 'down') for (const it of occupants) this.ends.set(it, expectedEnd(it, scene.now));
    let [placedInAll, work, pauseAt] = [0, 0, WORK_PER_TURN];
    const until = performance.now() + (this.archive.budgetMs ?? Infinity);
    while (scene.kinds.length > 0) {
      work += scene.kinds.reduce((sum, { seats }) => sum + seats.length, this.ends.size + scene.lineup.size);
      this.cutShort =
        placedInAll >= MOST_PLACED || work > MOST_WORK || (placedInAll >= LEAST_PLACED && performance.now() > until);
      if (this.cutShort) return;
      if (work > pauseAt) pauseAt = await nextTurn(work + WORK_PER_TURN);

      const { placements, retryAt } = await planRound(scene, this);
      for (const placed of placements) yield { at: scene.now, placed };
      await this.take(placements);
      placedInAll += placements.length;
      if (retryAt <= scene.now) continue;

      const next = [...this.ends.values()].reduce((soonest, { at }) => Math.min(soonest, at), retryAt);
      if (next === Infinity) return;
      scene.now = next;
      yield* this.endDue();
    }
  }

  /** Places all that can start on the slots that are free now, as if starting took no time. */
  async fill(): Promise<Placement[]> {
    const { scene } = this;
    const placed: Placement[] = [];
    // A round that places nothing may still begin or end a reservation.
    for (let barren = 0; barren <= scene.seats.length; await nextTurn()) {
      for (const occupant of scene.seats.flatMap(({ occupants }) => occupants))
        Object.assign(occupant, { starting: false, placedAt: Math.min(occupant.placedAt, scene.now - STARTED_MS) });
      const { placements, retryAt } = await planRound(scene, this);
      await this.take(placements);
      placed.push(...placements);
      if (placements.length === 0 && retryAt > scene.now) break;
      if (placements.length === 0) barren++;
    }
    return placed;
  }

  async oldest(lane: Lane, count: number): Promise<Waiter[]> {
    const read = this.read.get(lane.key) ?? { waiters: [], lastId: 0, all: false };
    this.read.set(lane.key, read);
    if (read.waiters.length < count && !read.all) {
      const page = await this.archive.waiters(lane, PAGE, read.lastId);
      read.waiters.push(...page);
      read.lastId = page.at(-1)?.id ?? read.lastId;
      read.all = page.length < PAGE;
    }
    return read.waiters.slice(0, count);
  }

  async recordOf(jobId: number): Promise<TrackRecord> {
    return this.records.get(jobId) ?? this.archive.recordOf(jobId);
  }

  /** The dispatcher sets such a lane aside, so the forecast goes on without it too. */
  failed(): void {}

  private async take(placements: Placement[]): Promise<void> {
    if (placements.length === 0) return;
    const { scene } = this;
    const { lineup } = scene;
    for (const { demand, occupant } of placements) {
      this.read.get(demand.key)?.waiters.shift();
      const [head] = await this.oldest(demand, 1);
      if (head) lineup.put({ ...demand, head });
      else lineup.remove(demand.key);
      this.ends.set(occupant, expectedEnd(occupant, scene.now));
    }
    scene.queue(lineup, this.candidates);
  }

  private async *endDue(): AsyncGenerator<Step> {
    const { scene } = this;
    for (const [occupant, { at, guessed }] of this.ends) {
      occupant.starting = false;
      if (at > scene.now) continue;
      const { jobId, controllerId, workspace } = occupant;
      const { meanMs, workspaces } = await this.recordOf(jobId);
      const had = workspaces.find((each) => each.controllerId === controllerId);
      const used = { controllerId, count: Math.max(workspace, had?.count ?? 0), usedAt: at };
      this.records.set(jobId, { meanMs, workspaces: [used, ...workspaces.filter((each) => each !== had)] });
      this.ends.delete(occupant);
      scene.end(occupant);
      yield { at, ended: occupant, guessed };
    }
  }
}
