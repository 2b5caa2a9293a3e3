import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DEFAULT_TENANT } from '../../gateway/http/access';
import { Problem } from '../../gateway/http/problem';
import { TenantsRepository } from '../../gateway/tenants/tenants.repository';
import type { Transaction } from '../../platform/database/transaction';
import { MB } from '../../platform/util/sizes';
import { TtlCache } from '../../platform/util/ttl-cache';
import { BacklogQueries } from '../../queue/backlog.queries';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { type BudgetedLane, MAX_LANE_BYTES } from '../../queue/lane-memory-budget';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { Forecaster } from '../../scheduler/explain/forecaster';

/** A limit up to this is exact. Counting a larger backlog for every commit would cost more than it is worth. */
const MOST_EXACT = 10_000;
/** No fleet accepts builds faster, so a count stays valid for as long as this rate would need to reach the limit. */
const BUILDS_PER_MS = 20;
const LONGEST_KEPT_MS = 60_000;
/** A refusal waits this long for the forecast that gives its Retry-After. */
const FORECAST_TIMEOUT_MS = 1500;
const DEFAULT_RETRY_AFTER_S = 60;
const MAX_RETRY_AFTER_S = 3600;

const LANE_LIMIT = `limit of ${MAX_LANE_BYTES / MB} MB for the job versions, requirements and groups that its waiting builds differ in`;

/** Counts one more build against the limits, or throws `BacklogFull`. */
type TakeRoom = (lane: BudgetedLane, requires: string) => void;

/** A tenant, or with null the fleet. */
type Subject = string | null;

interface BacklogCount {
  limit: number;
  waiting: number;
  validUntil: number;
}

export class BacklogFull extends Problem {
  constructor(
    readonly subject: Subject,
    readonly excess: number,
    limit: string,
  ) {
    const whose = subject ? `The tenant ${subject}` : 'The fleet';
    super(429, 'backlog_full', `${whose} is at its ${limit}. Submit again later.`);
  }
}

/** Refuses builds once their tenant or the fleet has reached its limit of waiting builds. */
@Injectable()
export class BacklogLimiter {
  private readonly counts = new Map<Subject, BacklogCount>();
  private readonly forecasts = new TtlCache<Subject, number | null>(1000);
  private readonly runningForecasts = new Map<Subject, Promise<number | null>>();

  constructor(
    private readonly backlog: BacklogQueries,
    private readonly tenants: TenantsRepository,
    private readonly forecaster: Forecaster,
    private readonly headCache: LaneHeadCache,
  ) {}

  /** Called first in a transaction that accepts builds of the tenants. The result is called once for each build. */
  async beginAccepting(tx: Transaction, config: SchedulingConfig, tenants: string[]): Promise<TakeRoom> {
    const limits = [...new Set([null, ...tenants])].flatMap((subject) => {
      const limit = subject ? config.quotaOf(subject).backlogLimit : config.settings.backlogLimit;
      return limit ? { subject, limit } : [];
    });
    // Under these locks, instances count and accept in turn. The default tenant's row, which always exists, stands for
    // the fleet.
    const exact = limits.filter(({ limit }) => limit <= MOST_EXACT).map(({ subject }) => subject ?? DEFAULT_TENANT);
    if (exact.length > 0) await this.tenants.lockAll(tx, exact);
    const counts = new Map<Subject, BacklogCount>();
    for (const { subject, limit } of limits) counts.set(subject, await this.countOf(tx, subject, limit));
    return (lane, requires) => {
      const { tenant } = lane;
      const own = [tenant, null].flatMap((subject) => {
        const count = counts.get(subject);
        if (count && count.waiting >= count.limit)
          throw new BacklogFull(
            subject,
            count.waiting - count.limit + 1,
            `backlogLimit of ${count.limit} waiting builds`,
          );
        return count ?? [];
      });
      if (!this.headCache.reserveMemory(lane, requires)) throw new BacklogFull(tenant, 1, LANE_LIMIT);
      for (const count of own) count.waiting++;
    };
  }

  /** Adds to the refusal when there should be room again, by the forecast. */
  async withRetryAfter(refusal: BacklogFull): Promise<Problem> {
    const { subject, excess } = refusal;
    const forecast =
      this.runningForecasts.get(subject) ??
      this.forecasts.get(subject, () => this.forecaster.timeToStart(excess, subject));
    this.runningForecasts.set(subject, forecast);
    const done = forecast.finally(() => this.runningForecasts.delete(subject));
    const ms = await Promise.race([done, delay(FORECAST_TIMEOUT_MS, null, { ref: false })]);
    return refusal.retryAfter(ms === null ? DEFAULT_RETRY_AFTER_S : Math.min(ms / 1000, MAX_RETRY_AFTER_S));
  }

  private async countOf(tx: Transaction, subject: Subject, limit: number): Promise<BacklogCount> {
    const known = this.counts.get(subject);
    if (known?.limit === limit && performance.now() < known.validUntil) return known;
    const count =
      (limit > MOST_EXACT && (await this.estimate(tx, limit))) || (await this.countExactly(tx, subject, limit));
    this.counts.set(subject, count);
    return count;
  }

  /** Far below the limit, a cheap upper bound does as well as a count. Undefined if the bound is too near the limit. */
  private async estimate(tx: Transaction, limit: number): Promise<BacklogCount | undefined> {
    const waiting = await this.backlog.upperBound(tx);
    const validMs = Math.min((limit - waiting) / BUILDS_PER_MS, LONGEST_KEPT_MS);
    return validMs >= 1000 ? { limit, waiting, validUntil: performance.now() + validMs } : undefined;
  }

  private async countExactly(tx: Transaction, subject: Subject, limit: number): Promise<BacklogCount> {
    const waiting = await this.backlog.count(tx, subject);
    const validMs =
      limit <= MOST_EXACT ? 0 : Math.max(1000, Math.min((limit - waiting) / BUILDS_PER_MS, LONGEST_KEPT_MS));
    return { limit, waiting, validUntil: performance.now() + validMs };
  }
}
