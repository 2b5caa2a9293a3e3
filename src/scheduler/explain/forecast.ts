import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Lane, QueuedBuild } from '../../queue/lane';
import type { Placement } from '../dispatch/assign-controller';
import { planRound, ROUND_SIZE, type RoundSource } from '../dispatch/plan-round';
import { expectedEnd, type ExpectedTime } from '../snapshot/expected-times';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { RunningAttempt } from '../snapshot/slot-usage';

/**
 * A forecast looks this many builds ahead. It stops sooner where each round has many lanes and controllers to go
 * through.
 */
const MOST_PLACED = 2000;
const MOST_WORK = 400_000;
/** A forecast whose time is up stops once it has placed this many builds, which is enough to extrapolate from. */
const LEAST_PLACED = 20;
const WORK_PER_TURN = 5000;
/** An attempt of this age no longer counts against its controller's `maxStarting`. */
const STARTED_MS = 1000;
const PAGE = 4 * ROUND_SIZE;

/** What a forecast reads on demand. */
export interface ForecastSource {
  /** How long a forecast may take. */
  budgetMs?: number;
  /** The lane's oldest builds after `afterId`. */
  oldestBuilds(lane: Lane, count: number, afterId: number): Promise<QueuedBuild[]>;
  statsOf(jobId: number): Promise<JobStats>;
}

export type ForecastStep = { at: number } & ({ placed: Placement } | { ended: RunningAttempt; guessed: boolean });

/**
 * What the scheduler will do if nothing more is submitted and every build takes its job's mean duration. It runs the
 * dispatcher's own rounds on the snapshot, and changes the snapshot as it goes.
 */
export class Forecast implements RoundSource {
  /** The steps ended at the limit of work, while more could still have happened. */
  cutShort = false;
  private readonly expectedEnds = new Map<RunningAttempt, ExpectedTime>();
  private readonly pages = new Map<string, { builds: QueuedBuild[]; lastId: number; all: boolean }>();
  private readonly jobStats = new Map<number, JobStats>();
  private readonly candidates: Map<string, number[]>;

  constructor(
    private readonly snapshot: FleetSnapshot,
    private readonly source: ForecastSource,
  ) {
    this.candidates = new Map(
      snapshot.classes.map(({ key, targets }) => [key, targets.map(({ controller }) => controller.id)]),
    );
  }

  async *steps(): AsyncGenerator<ForecastStep> {
    const { snapshot } = this;
    for (const { controller, running } of snapshot.targets)
      if (controller.state !== 'down')
        for (const it of running) this.expectedEnds.set(it, expectedEnd(it, snapshot.now));
    let [placedInAll, work, pauseAt] = [0, 0, WORK_PER_TURN];
    const until = performance.now() + (this.source.budgetMs ?? Infinity);
    while (snapshot.classes.length > 0) {
      work += snapshot.classes.reduce(
        (sum, { targets }) => sum + targets.length,
        this.expectedEnds.size + snapshot.laneIndex.size,
      );
      this.cutShort =
        placedInAll >= MOST_PLACED || work > MOST_WORK || (placedInAll >= LEAST_PLACED && performance.now() > until);
      if (this.cutShort) return;
      if (work > pauseAt) pauseAt = await nextTurn(work + WORK_PER_TURN);

      const { placements, retryAt } = await planRound(snapshot, this);
      for (const placed of placements) yield { at: snapshot.now, placed };
      await this.applyPlacements(placements);
      placedInAll += placements.length;
      if (retryAt <= snapshot.now) continue;

      const next = [...this.expectedEnds.values()].reduce((soonest, { at }) => Math.min(soonest, at), retryAt);
      if (next === Infinity) return;
      snapshot.now = next;
      yield* this.endDue();
    }
  }

  /** Places all that can start on the slots that are free now, as if starting took no time. */
  async fillFreeSlots(): Promise<Placement[]> {
    const { snapshot } = this;
    const placed: Placement[] = [];
    // A round that places nothing may still begin or end a reservation.
    for (let emptyRounds = 0; emptyRounds <= snapshot.targets.length; await nextTurn()) {
      for (const attempt of snapshot.targets.flatMap(({ running }) => running))
        Object.assign(attempt, { starting: false, placedAt: Math.min(attempt.placedAt, snapshot.now - STARTED_MS) });
      const { placements, retryAt } = await planRound(snapshot, this);
      await this.applyPlacements(placements);
      placed.push(...placements);
      if (placements.length === 0 && retryAt > snapshot.now) break;
      if (placements.length === 0) emptyRounds++;
    }
    return placed;
  }

  async oldestBuilds(lane: Lane, count: number): Promise<QueuedBuild[]> {
    const pages = this.pages.get(lane.key) ?? { builds: [], lastId: 0, all: false };
    this.pages.set(lane.key, pages);
    if (pages.builds.length < count && !pages.all) {
      const page = await this.source.oldestBuilds(lane, PAGE, pages.lastId);
      pages.builds.push(...page);
      pages.lastId = page.at(-1)?.id ?? pages.lastId;
      pages.all = page.length < PAGE;
    }
    return pages.builds.slice(0, count);
  }

  async statsOf(jobId: number): Promise<JobStats> {
    return this.jobStats.get(jobId) ?? this.source.statsOf(jobId);
  }

  /** The dispatcher sets such a lane aside, so the forecast goes on without it too. */
  laneFailed(): void {}

  private async applyPlacements(placements: Placement[]): Promise<void> {
    if (placements.length === 0) return;
    const { snapshot } = this;
    const { laneIndex } = snapshot;
    for (const { request, attempt } of placements) {
      this.pages.get(request.key)?.builds.shift();
      const [head] = await this.oldestBuilds(request, 1);
      if (head) laneIndex.put({ ...request, head });
      else laneIndex.remove(request.key);
      this.expectedEnds.set(attempt, expectedEnd(attempt, snapshot.now));
    }
    snapshot.withBacklog(laneIndex, this.candidates);
  }

  private async *endDue(): AsyncGenerator<ForecastStep> {
    const { snapshot } = this;
    for (const [attempt, { at, guessed }] of this.expectedEnds) {
      attempt.starting = false;
      if (at > snapshot.now) continue;
      const { jobId, controllerId, workspace } = attempt;
      const { workspaces, ...stats } = await this.statsOf(jobId);
      const had = workspaces.find((each) => each.controllerId === controllerId);
      const used = { controllerId, count: Math.max(workspace, had?.count ?? 0), usedAt: at };
      this.jobStats.set(jobId, { ...stats, workspaces: [used, ...workspaces.filter((each) => each !== had)] });
      this.expectedEnds.delete(attempt);
      snapshot.endAttempt(attempt);
      yield { at, ended: attempt, guessed };
    }
  }
}
