import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { PotentialController } from '../../fleet/controllers/controller-provisioner';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { Buckets } from '../../platform/util/buckets';
import type { Lane } from '../../queue/lane';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { meetsNeeds } from '../rules/is-usable';
import { LaneIndex, needsIn, type PriorityBucket } from './lane-index';
import { LongBuildLocks } from './long-build-locks';
import type { PastSlotUsage, PlacementRequest, PlacementTarget, RunningAttempt } from './placement-target';

const PAST_PER_SEAT = 48;

/** The lanes that have the same needs, and the seats that are up and meet them. */
export interface RequirementClass {
  key: string;
  buckets: PriorityBucket[];
  targets: PlacementTarget[];
}

/** The fleet and its backlog at one moment. Dispatch, explanations and forecasts all judge by one. */
export class FleetSnapshot {
  readonly targets: PlacementTarget[];
  readonly runningByJob = new Buckets(({ jobId }: RunningAttempt) => jobId);
  readonly runningByTenant = new Buckets(({ tenant }: RunningAttempt) => tenant);
  readonly runningByGroup = new Buckets(({ group }: RunningAttempt) => group?.key);
  laneIndex: LaneIndex;
  classes: RequirementClass[] = [];
  /** Only explanations go by these. */
  prospects: PotentialController[] = [];
  /** All that has run since this moment is known. Of earlier times, mostly the long builds are. */
  historySince: number;
  private readonly seatsById: Map<number, PlacementTarget>;
  private knownLocks?: LongBuildLocks;
  private readonly waiting = new Map<string | number, Lane[]>();
  private readonly found = new Map<string, Lane | undefined>();
  private wants?: Map<PlacementTarget, number>;

  constructor(
    public now: number,
    readonly config: SchedulingConfig,
    controllers: Controller[],
    open: RunningAttempt[] = [],
    past: PastSlotUsage[] = [],
  ) {
    this.laneIndex = new LaneIndex(config);
    this.targets = controllers.map((it) => ({ controller: it, running: [], past: [], reservation: it.reservation }));
    this.seatsById = new Map(this.targets.map((target) => [target.controller.id, target]));
    this.historySince = past.at(-1)?.endedAt ?? 0;
    for (const attempt of open) this.addAttempt(attempt);
    for (const usage of past.toReversed()) this.remember(usage);
  }

  get locks(): LongBuildLocks {
    return (this.knownLocks ??= new LongBuildLocks(this.targets, this.config.settings.lockShare));
  }

  targetOf(controllerId: number): PlacementTarget | undefined {
    return this.seatsById.get(controllerId);
  }

  withProspects(prospects: PotentialController[]): this {
    this.prospects = prospects;
    return this;
  }

  requestFor(lane: Lane, stats: JobStats): PlacementRequest {
    return { ...lane, stats, policy: this.policyOf(lane) };
  }

  policyOf({ tenant, version }: Lane): PlacementRequest['policy'] {
    return this.config.policyOf(tenant, version);
  }

  /** The waiting lanes of a tenant, or by its id of a job: the highest priority first, and then the oldest. */
  lanesOf(subject: string | number): Lane[] {
    const lanes =
      this.waiting.get(subject) ??
      [...this.laneIndex.lanesOf(subject)].sort((a, b) => b.priority - a.priority || a.head.id - b.head.id);
    this.waiting.set(subject, lanes);
    return lanes;
  }

  /** Remembers a tenant's or job's overtaken lane until the scene changes. */
  memoizeOvertaken(subject: string | number, find: () => Lane | undefined): Lane | undefined {
    const key = `${this.now} ${typeof subject} ${subject}`;
    if (!this.found.has(key)) this.found.set(key, find());
    return this.found.get(key);
  }

  /** The lane is as it was read, but a round has since placed its head. */
  hasPlaced({ job, head }: Lane): boolean {
    return [...this.runningByJob.of(job.id)].some(({ buildId }) => buildId === head.id);
  }

  /** Says what waits. `candidates` are the ids of each kind's controllers, if they have been worked out. */
  withBacklog(waiting: LaneIndex | Lane[], candidates?: ReadonlyMap<string, number[]>): this {
    this.laneIndex = Array.isArray(waiting) ? new LaneIndex(this.config, waiting) : waiting;
    const seatsOf = new Map<number[], PlacementTarget[]>();
    this.classes = [...this.laneIndex.classes].map(([classKey, buckets]) => {
      const [ids, needs] = [candidates?.get(classKey), needsIn(buckets.values())];
      const targets = ids
        ? (seatsOf.get(ids) ?? ids.flatMap((id) => this.targetOf(id) ?? []))
        : this.targets.filter((target) => target.controller.state === 'up' && meetsNeeds(target, { needs }));
      if (ids) seatsOf.set(ids, targets);
      return { key: classKey, buckets: [...buckets.values()], targets };
    });
    this.wants = undefined;
    this.waiting.clear();
    this.found.clear();
    return this;
  }

  /** How much the waiting builds depend on the seat. Each kind spreads one point over the seats that it can use. */
  contentionOf(target: PlacementTarget): number {
    if (!this.wants) {
      this.wants = new Map();
      for (const { targets } of this.classes)
        for (const each of targets) this.wants.set(each, (this.wants.get(each) ?? 0) + 1 / targets.length);
    }
    return this.wants.get(target) ?? 0;
  }

  addAttempt(attempt: RunningAttempt): void {
    this.targetOf(attempt.controllerId)?.running.push(attempt);
    for (const index of [this.runningByJob, this.runningByTenant, this.runningByGroup]) index.add(attempt);
    this.found.clear();
    if (attempt.locks) this.knownLocks = undefined;
  }

  /** The occupant ends now. */
  endAttempt(attempt: RunningAttempt): void {
    const target = this.targetOf(attempt.controllerId);
    if (target) target.running = target.running.filter((other) => other !== attempt);
    for (const index of [this.runningByJob, this.runningByTenant, this.runningByGroup]) index.delete(attempt);
    this.found.clear();
    if (attempt.locks) this.knownLocks = undefined;
    this.remember({ ...attempt, endedAt: this.now });
  }

  private remember(usage: PastSlotUsage): void {
    const target = this.targetOf(usage.controllerId);
    if (!target) return;
    target.past.unshift(usage);
    for (const { endedAt } of target.past.splice(PAST_PER_SEAT))
      this.historySince = Math.max(this.historySince, endedAt);
  }
}
