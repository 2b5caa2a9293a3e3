import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Lane, QueuedBuild } from '../../queue/lane';
import type { Placement } from '../dispatch/assign-controller';
import { planRound, ROUND_SIZE, type RoundSource } from '../dispatch/plan-round';
import { expectedEnd, type ExpectedTime } from '../snapshot/expected-times';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { RunningAttempt } from '../snapshot/placement-target';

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
  private readonly read = new Map<string, { builds: QueuedBuild[]; lastId: number; all: boolean }>();
  private readonly records = new Map<number, JobStats>();
  private readonly candidates: Map<string, number[]>;

  constructor(
    private readonly fleetSnapshot: FleetSnapshot,
    private readonly source: ForecastSource,
  ) {
    this.candidates = new Map(
      fleetSnapshot.classes.map(({ key, targets }) => [key, targets.map(({ controller }) => controller.id)]),
    );
  }

  async *steps(): AsyncGenerator<ForecastStep> {
    const { fleetSnapshot: snapshot } = this;
    for (const { controller, running } of snapshot.targets)
      if (controller.state !== 'down') for (const it of running) this.ends.set(it, expectedEnd(it, snapshot.now));
    let [placedInAll, work, pauseAt] = [0, 0, WORK_PER_TURN];
    const until = performance.now() + (this.source.budgetMs ?? Infinity);
    while (snapshot.classes.length > 0) {
      work += snapshot.classes.reduce(
        (sum, { targets }) => sum + targets.length,
        this.ends.size + snapshot.laneIndex.size,
      );
      this.cutShort =
        placedInAll >= MOST_PLACED || work > MOST_WORK || (placedInAll >= LEAST_PLACED && performance.now() > until);
      if (this.cutShort) return;
      if (work > pauseAt) pauseAt = await nextTurn(work + WORK_PER_TURN);

      const { placements, retryAt } = await planRound(snapshot, this);
      for (const placed of placements) yield { at: snapshot.now, placed };
      await this.take(placements);
      placedInAll += placements.length;
      if (retryAt <= snapshot.now) continue;

      const next = [...this.ends.values()].reduce((soonest, { at }) => Math.min(soonest, at), retryAt);
      if (next === Infinity) return;
      snapshot.now = next;
      yield* this.endDue();
    }
  }

  /** Places all that can start on the slots that are free now, as if starting took no time. */
  async fillFreeSlots(): Promise<Placement[]> {
    const { fleetSnapshot: snapshot } = this;
    const placed: Placement[] = [];
    // A round that places nothing may still begin or end a reservation.
    for (let barren = 0; barren <= snapshot.targets.length; await nextTurn()) {
      for (const attempt of snapshot.targets.flatMap(({ running }) => running))
        Object.assign(attempt, { starting: false, placedAt: Math.min(attempt.placedAt, snapshot.now - STARTED_MS) });
      const { placements, retryAt } = await planRound(snapshot, this);
      await this.take(placements);
      placed.push(...placements);
      if (placements.length === 0 && retryAt > snapshot.now) break;
      if (placements.length === 0) barren++;
    }
    return placed;
  }

  async oldestBuilds(lane: Lane, count: number): Promise<QueuedBuild[]> {
    const read = this.read.get(lane.key) ?? { builds: [], lastId: 0, all: false };
    this.read.set(lane.key, read);
    if (read.builds.length < count && !read.all) {
      const page = await this.source.oldestBuilds(lane, PAGE, read.lastId);
      read.builds.push(...page);
      read.lastId = page.at(-1)?.id ?? read.lastId;
      read.all = page.length < PAGE;
    }
    return read.builds.slice(0, count);
  }

  async statsOf(jobId: number): Promise<JobStats> {
    return this.records.get(jobId) ?? this.source.statsOf(jobId);
  }

  /** The dispatcher sets such a lane aside, so the forecast goes on without it too. */
  laneFailed(): void {}

  private async take(placements: Placement[]): Promise<void> {
    if (placements.length === 0) return;
    const { fleetSnapshot: snapshot } = this;
    const { laneIndex } = snapshot;
    for (const { request, attempt } of placements) {
      this.read.get(request.key)?.builds.shift();
      const [head] = await this.oldestBuilds(request, 1);
      if (head) laneIndex.put({ ...request, head });
      else laneIndex.remove(request.key);
      this.ends.set(attempt, expectedEnd(attempt, snapshot.now));
    }
    snapshot.withBacklog(laneIndex, this.candidates);
  }

  private async *endDue(): AsyncGenerator<ForecastStep> {
    const { fleetSnapshot: snapshot } = this;
    for (const [attempt, { at, guessed }] of this.ends) {
      attempt.starting = false;
      if (at > snapshot.now) continue;
      const { jobId, controllerId, workspace } = attempt;
      const { meanMs, workspaces } = await this.statsOf(jobId);
      const had = workspaces.find((each) => each.controllerId === controllerId);
      const used = { controllerId, count: Math.max(workspace, had?.count ?? 0), usedAt: at };
      this.records.set(jobId, { meanMs, workspaces: [used, ...workspaces.filter((each) => each !== had)] });
      this.ends.delete(attempt);
      snapshot.endAttempt(attempt);
      yield { at, ended: attempt, guessed };
    }
  }
}
