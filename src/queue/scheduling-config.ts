import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { etagOf } from '../gateway/http/precondition';
import { NO_QUOTA, type Quota } from '../gateway/tenants/quota';
import type { Throttle } from '../jenkins/job-xml/facts/order-rules';
import { policyInput, policyShown, type SchedulingPolicy } from '../jobs/scheduling-policy';
import type { JobVersion } from '../jobs/versions/job-version.entity';
import type { Pause, PauseWithJob } from './pause.entity';
import type { ThrottleCategory } from './throttles/throttle-category.entity';

export const schedulingSettingsInput = z.strictObject({
  affinity: policyInput.affinity.default('prefer'),
  affinityWait: policyInput.affinityWait.default(0),
  warmUp: policyInput.warmUp.default(0),
  longAfter: policyInput.longAfter.default(1800),
  priority: policyInput.priority.default(5),
  ageing: policyInput.ageing.default(300),
  lockShare: z.number().min(0).max(1).default(0.25).describe("The share of the fleet's slots that locks may hold."),
  maxStarting: z.int().min(1).max(1000).default(8).describe('How many builds start on one controller at a time.'),
  backlogLimit: z.int().min(1).max(1_000_000_000).default(2_000_000).describe('How many builds may wait in all.'),
});
export const schedulingSettingsShown = policyShown.extend({
  lockShare: z.number(),
  maxStarting: z.number(),
  backlogLimit: z.number(),
});
export type SchedulingSettings = z.infer<typeof schedulingSettingsShown>;

export const schedulingSettingsEtag = (settings: SchedulingSettings): string =>
  etagOf(schedulingSettingsShown.keyof().options.map((field) => settings[field]));

/** The fleet's scheduling settings, the tenants' quotas and throttle categories, and the pauses, as they stood at one moment. */
export class SchedulingConfig {
  private readonly policies = new WeakMap<JobVersion, SchedulingPolicy>();
  private readonly pausesBySubject: Map<string | number | null, PauseWithJob>;
  private readonly categories: Map<string, ThrottleCategory>;

  constructor(
    readonly revision: number,
    readonly settings: SchedulingSettings,
    private readonly quotas: ReadonlyMap<string, Quota>,
    readonly pauses: PauseWithJob[],
    categories: ThrottleCategory[] = [],
  ) {
    this.categories = new Map(categories.map((it) => [`${it.tenant} ${it.name}`, it]));
    this.pausesBySubject = new Map(pauses.map((pause) => [pause.jobId ?? pause.tenant, pause]));
  }

  /** Whether every job has the same policy, and every tenant the same quota, under both configurations. */
  hasSamePolicies(other: SchedulingConfig): boolean {
    return other === this || isDeepStrictEqual([this.settings, this.quotas], [other.settings, other.quotas]);
  }

  quotaOf(tenant: string): Quota {
    return this.quotas.get(tenant) ?? NO_QUOTA;
  }

  throttleCategory(tenant: string, name: string): ThrottleCategory | undefined {
    return this.categories.get(`${tenant} ${name}`);
  }

  /** The categories that limit the throttled job, and whose limits its tenant has not stated. */
  unstatedCategories(tenant: string, throttle: Throttle | undefined): string[] {
    return throttle && !throttle.own ? throttle.categories.filter((name) => !this.throttleCategory(tenant, name)) : [];
  }

  /** The widest pause that holds the job back. */
  pauseFor(tenant: string, jobId: number): Pause | undefined {
    const { pausesBySubject: pauses } = this;
    return pauses.get(null) ?? pauses.get(tenant) ?? pauses.get(jobId);
  }

  /** The priority of a build that is submitted without a priority. */
  defaultPriorityOf(tenant: string, version: JobVersion): number {
    return Math.min(this.policyOf(tenant, version).priority, this.quotaOf(tenant).maxPriority);
  }

  /** The job's own policy, with the fleet's settings for the fields that the job leaves out. */
  policyOf(tenant: string, version: JobVersion): SchedulingPolicy {
    const policy = this.policies.get(version) ?? this.withinQuota(tenant, version);
    this.policies.set(version, policy);
    return policy;
  }

  /**
   * A tenant with a quota can't set `ageing` or `longAfter` below the fleet's. Fast ageing would get around its highest
   * priority, and an early lock around both that and its cap.
   */
  private withinQuota(tenant: string, version: JobVersion): SchedulingPolicy {
    const { settings } = this;
    const policy = Object.fromEntries(
      policyShown.keyof().options.map((field) => [field, version.policy[field] ?? settings[field]]),
    ) as SchedulingPolicy;
    const { maxPriority, maxRunning } = this.quotaOf(tenant);
    if (maxPriority === NO_QUOTA.maxPriority && maxRunning === null) return policy;
    const [own, ofFleet] = [policy.longAfter, settings.longAfter];
    const longAfter = own === 'never' || ofFleet === 'never' ? 'never' : Math.max(own, ofFleet);
    return { ...policy, longAfter, ageing: Math.max(policy.ageing, settings.ageing) };
  }
}
