import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Lane, QueuedBuild } from '../../queue/lane';
import { type ExpectedTime, expectedEnd } from '../snapshot/expected-times';
import type { RunningAttempt } from '../snapshot/placement-target';
import { planRound, ROUND_SIZE, type RoundSource } from '../dispatch/plan-round';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Placement } from '../dispatch/assign-controller';

/** A forecast looks this many builds ahead, and gives up sooner where each round has many lanes and seats to go through. */
const MOST_PLACED = 2000;
const MOST_WORK = 400_000;
/** Or once it has seen enough to extrapolate from, when its time is up. */
const LEAST_PLACED = 20;
const WORK_PER_TURN = 5000;
/** Older than any start that counts against a controller. */
const STARTED_MS = 1000;
const PAGE = 4 * ROUND_SIZE;

export interface ForecastSource {
  /** How long a forecast from it may take. */
  budgetMs?: number;
  /** The lane's oldest builds after `afterId`. */
  oldestBuilds(lane: Lane, count: number, afterId: number): Promise<QueuedBuild[]>;
  statsOf(jobId: number): Promise<JobStats>;
}

export type ForecastStep = { at: number } & ({ placed: Placement } | { ended: RunningAttempt; guessed: boolean });

/**
 * What the scheduler will do if nothing more is submitted and every build takes its job's average. It runs the real
 * rounds on the scene, which it uses up.
 */
export class Forecast implements RoundSource {
  /** The steps ended at the limit of its work, and not for want of anything that could happen. */
  cutShort = false;
  private readonly ends = new Map<RunningAttempt, ExpectedTime>();
  private readonly read = new Map<string, { waiters: QueuedBuild[]; lastId: number; all: boolean }>();
  private readonly records = new Map<number, JobStats>();
  private readonly candidates: Map<string, number[]>;

  constructor(
    private readonly fleetSnapshot: FleetSnapshot,
    private readonly archive: ForecastSource,
  ) {
    this.candidates = new Map(
      fleetSnapshot.classes.map(({ key, targets: seats }) => [key, seats.map(({ controller }) => controller.id)]),
    );
  }

  async *steps(): AsyncGenerator<ForecastStep> {
    const { fleetSnapshot: scene } = this;
    for (const { controller, running: occupants } of scene.targets)
      if (controller.state !== 'down') for (const it of occupants) this.ends.set(it, expectedEnd(it, scene.now));
    let [placedInAll, work, pauseAt] = [0, 0, WORK_PER_TURN];
    const until = performance.now() + (this.archive.budgetMs ?? Infinity);
    while (scene.classes.length > 0) {
      work += scene.classes.reduce(
        (sum, { targets: seats }) => sum + seats.length,
        this.ends.size + scene.laneIndex.size,
      );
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
  async fillFreeSlots(): Promise<Placement[]> {
    const { fleetSnapshot: scene } = this;
    const placed: Placement[] = [];
    // A round that places nothing may still begin or end a reservation.
    for (let barren = 0; barren <= scene.targets.length; await nextTurn()) {
      for (const occupant of scene.targets.flatMap(({ running: occupants }) => occupants))
        Object.assign(occupant, { starting: false, placedAt: Math.min(occupant.placedAt, scene.now - STARTED_MS) });
      const { placements, retryAt } = await planRound(scene, this);
      await this.take(placements);
      placed.push(...placements);
      if (placements.length === 0 && retryAt > scene.now) break;
      if (placements.length === 0) barren++;
    }
    return placed;
  }

  async oldestBuilds(lane: Lane, count: number): Promise<QueuedBuild[]> {
    const read = this.read.get(lane.key) ?? { waiters: [], lastId: 0, all: false };
    this.read.set(lane.key, read);
    if (read.waiters.length < count && !read.all) {
      const page = await this.archive.oldestBuilds(lane, PAGE, read.lastId);
      read.waiters.push(...page);
      read.lastId = page.at(-1)?.id ?? read.lastId;
      read.all = page.length < PAGE;
    }
    return read.waiters.slice(0, count);
  }

  async statsOf(jobId: number): Promise<JobStats> {
    return this.records.get(jobId) ?? this.archive.statsOf(jobId);
  }

  /** The dispatcher sets such a lane aside, so the forecast goes on without it too. */
  laneFailed(): void {}

  private async take(placements: Placement[]): Promise<void> {
    if (placements.length === 0) return;
    const { fleetSnapshot: scene } = this;
    const { laneIndex: lineup } = scene;
    for (const { request: demand, attempt: occupant } of placements) {
      this.read.get(demand.key)?.waiters.shift();
      const [head] = await this.oldestBuilds(demand, 1);
      if (head) lineup.put({ ...demand, head });
      else lineup.remove(demand.key);
      this.ends.set(occupant, expectedEnd(occupant, scene.now));
    }
    scene.withBacklog(lineup, this.candidates);
  }

  private async *endDue(): AsyncGenerator<ForecastStep> {
    const { fleetSnapshot: scene } = this;
    for (const [occupant, { at, guessed }] of this.ends) {
      occupant.starting = false;
      if (at > scene.now) continue;
      const { jobId, controllerId, workspace } = occupant;
      const { meanMs, workspaces } = await this.statsOf(jobId);
      const had = workspaces.find((each) => each.controllerId === controllerId);
      const used = { controllerId, count: Math.max(workspace, had?.count ?? 0), usedAt: at };
      this.records.set(jobId, { meanMs, workspaces: [used, ...workspaces.filter((each) => each !== had)] });
      this.ends.delete(occupant);
      scene.endAttempt(occupant);
      yield { at, ended: occupant, guessed };
    }
  }
}
