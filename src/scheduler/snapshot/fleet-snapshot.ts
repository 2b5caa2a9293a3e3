import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { PotentialController } from '../../fleet/controllers/controller-provisioner';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { Buckets } from '../../platform/util/buckets';
import type { Lane } from '../../queue/lane';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { tableAfterSteps } from '../locks/grant-locks';
import type { LockTable } from '../locks/lock-table';
import type { FleetLocks } from '../locks/locks.service';
import { type JobRelations, NO_RELATIONS } from '../related-jobs/job-graph';
import { meetsNeeds } from '../rules/is-usable';
import { LaneIndex, needsIn, type PriorityBucket } from './lane-index';
import { LongBuildLocks } from './long-build-locks';
import type { PlacementRequest } from './placement-request';
import type { PlacementTarget } from './placement-target';
import type { PastSlotUsage, RunningAttempt } from './slot-usage';

const PAST_PER_TARGET = 48;

/** The lanes that have the same requirements, and the controllers that are up and meet them. */
export interface RequirementClass {
  key: string;
  buckets: PriorityBucket[];
  targets: PlacementTarget[];
}

/**
 * The fleet and its waiting builds at one moment. Dispatch, explanations and forecasts all apply the rules to a
 * snapshot.
 */
export class FleetSnapshot {
  readonly targets: PlacementTarget[];
  readonly runningByJob = new Buckets(({ jobId }: RunningAttempt) => jobId);
  readonly runningByTenant = new Buckets(({ tenant }: RunningAttempt) => tenant);
  readonly runningByGroup = new Buckets(({ group }: RunningAttempt) => group?.key);
  laneIndex: LaneIndex;
  classes: RequirementClass[] = [];
  /** The controllers that pools could add. Only explanations use them. */
  potentialControllers: PotentialController[] = [];
  /** As they were read, and only of the tenants that matter. `lockTableOf` has what was placed since. */
  storedLocks: FleetLocks = new Map();
  relations = NO_RELATIONS;
  /** What `relatedJobGate` has worked out, by lane key. It is dropped when the snapshot changes. */
  relatedJobObjections?: Map<string, string | null>;
  /** Every attempt that has ended since this moment is in the history. Before it, the history has gaps. */
  historySince: number;
  private readonly targetsById: Map<number, PlacementTarget>;
  private readonly lockTables = new Map<string, LockTable>();
  private cachedLocks?: LongBuildLocks;
  private readonly sortedLanes = new Map<string | number, Lane[]>();
  private readonly overtaken = new Map<string, Lane | undefined>();
  private contention?: Map<PlacementTarget, number>;

  constructor(
    public now: number,
    readonly config: SchedulingConfig,
    controllers: Controller[],
    running: RunningAttempt[] = [],
    past: PastSlotUsage[] = [],
  ) {
    this.laneIndex = new LaneIndex(config);
    this.targets = controllers.map((it) => ({ controller: it, running: [], past: [], reservation: it.reservation }));
    this.targetsById = new Map(this.targets.map((target) => [target.controller.id, target]));
    this.historySince = past.at(-1)?.endedAt ?? 0;
    for (const attempt of running) this.addAttempt(attempt);
    for (const usage of past.toReversed()) this.addToHistory(usage);
  }

  get locks(): LongBuildLocks {
    return (this.cachedLocks ??= new LongBuildLocks(this.targets, this.config.settings.lockShare));
  }

  targetOf(controllerId: number): PlacementTarget | undefined {
    return this.targetsById.get(controllerId);
  }

  withPotentialControllers(potentialControllers: PotentialController[]): this {
    this.potentialControllers = potentialControllers;
    return this;
  }

  withStoredLocks(storedLocks: FleetLocks): this {
    this.storedLocks = storedLocks;
    return this;
  }

  lockTableOf(tenant: string): LockTable {
    const table = this.lockTables.get(tenant) ?? tableAfterSteps(this.storedLocks.get(tenant));
    this.lockTables.set(tenant, table);
    return table;
  }

  withRelations(relations: JobRelations): this {
    this.relations = relations;
    this.dropMemos();
    return this;
  }

  requestFor(lane: Lane, stats: JobStats): PlacementRequest {
    return { ...lane, stats, policy: this.policyOf(lane) };
  }

  policyOf({ tenant, version }: Lane): PlacementRequest['policy'] {
    return this.config.policyOf(tenant, version);
  }

  /** The waiting lanes of a tenant (by name) or a job (by id): the highest priority first, and then the oldest. */
  lanesOf(subject: string | number): Lane[] {
    const lanes =
      this.sortedLanes.get(subject) ??
      [...this.laneIndex.lanesOf(subject)].sort((a, b) => b.priority - a.priority || a.head.id - b.head.id);
    this.sortedLanes.set(subject, lanes);
    return lanes;
  }

  /** Remembers the overtaken lane of a tenant or a job until the snapshot changes. */
  memoizeOvertaken(subject: string | number, find: () => Lane | undefined): Lane | undefined {
    const key = `${this.now} ${typeof subject} ${subject}`;
    if (!this.overtaken.has(key)) this.overtaken.set(key, find());
    return this.overtaken.get(key);
  }

  /** Whether the current round has already placed the lane's head. */
  hasPlaced({ job, head }: Lane): boolean {
    return [...this.runningByJob.of(job.id)].some(({ buildId }) => buildId === head.id);
  }

  /**
   * Sets the waiting lanes. `candidates` has the ids of each requirement class's controllers, as Redis found them.
   * Without it, the controllers are matched in memory.
   */
  withBacklog(waiting: LaneIndex | Lane[], candidates?: ReadonlyMap<string, number[]>): this {
    this.laneIndex = Array.isArray(waiting) ? new LaneIndex(this.config, waiting) : waiting;
    const targetsOf = new Map<number[], PlacementTarget[]>();
    this.classes = [...this.laneIndex.classes].map(([classKey, buckets]) => {
      const [ids, needs] = [candidates?.get(classKey), needsIn(buckets.values())];
      const targets = ids
        ? (targetsOf.get(ids) ?? ids.flatMap((id) => this.targetOf(id) ?? []))
        : this.targets.filter((target) => target.controller.state === 'up' && meetsNeeds(target, { needs }));
      if (ids) targetsOf.set(ids, targets);
      return { key: classKey, buckets: [...buckets.values()], targets };
    });
    this.contention = undefined;
    this.sortedLanes.clear();
    this.dropMemos();
    return this;
  }

  /**
   * How much the waiting builds depend on the controller. Each requirement class spreads one point over its
   * controllers.
   */
  contentionOf(target: PlacementTarget): number {
    if (!this.contention) {
      this.contention = new Map();
      for (const { targets } of this.classes)
        for (const each of targets) this.contention.set(each, (this.contention.get(each) ?? 0) + 1 / targets.length);
    }
    return this.contention.get(target) ?? 0;
  }

  addAttempt(attempt: RunningAttempt): void {
    this.targetOf(attempt.controllerId)?.running.push(attempt);
    for (const index of [this.runningByJob, this.runningByTenant, this.runningByGroup]) index.add(attempt);
    this.dropMemos();
    if (attempt.locks) this.cachedLocks = undefined;
  }

  /** Ends the attempt at the snapshot's time. Only forecasts do that. */
  endAttempt(attempt: RunningAttempt): void {
    const target = this.targetOf(attempt.controllerId);
    if (target) target.running = target.running.filter((other) => other !== attempt);
    for (const index of [this.runningByJob, this.runningByTenant, this.runningByGroup]) index.delete(attempt);
    this.dropMemos();
    if (attempt.locks) this.cachedLocks = undefined;
    this.lockTableOf(attempt.tenant).release(attempt.buildId);
    this.addToHistory({ ...attempt, endedAt: this.now });
  }

  private dropMemos(): void {
    this.overtaken.clear();
    this.relatedJobObjections = undefined;
  }

  private addToHistory(usage: PastSlotUsage): void {
    const target = this.targetOf(usage.controllerId);
    if (!target) return;
    target.past.unshift(usage);
    for (const { endedAt } of target.past.splice(PAST_PER_TARGET))
      this.historySince = Math.max(this.historySince, endedAt);
  }
}
