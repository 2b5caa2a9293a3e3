import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DEFAULT_TENANT } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { whereAll } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { MB } from '../../platform/util/sizes';
import { TtlCache } from '../../platform/util/ttl-cache';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { type BudgetedLane, MAX_LANE_BYTES } from '../../queue/lane-memory-budget';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { Forecaster } from '../../scheduler/explain/forecaster';

/** A limit up to this is exact. Counting a larger backlog for every commit would cost more than it is worth. */
const MOST_EXACT = 10_000;
/** No fleet accepts builds faster, so a count is good for as long as this rate needs to fill the room. */
const BUILDS_PER_MS = 20;
const LONGEST_KEPT_MS = 60_000;
/** A refusal waits no longer for its forecast. */
const PATIENCE_MS = 1500;
const UNKNOWN_S = 60;
const LONGEST_S = 3600;

const LANE_LIMIT = `limit of ${MAX_LANE_BYTES / MB} MB for the job versions, requirements and groups that its waiting builds differ in`;

type TakeRoom = (lane: BudgetedLane, requires: string) => void;

/** A tenant, or with null the fleet. */
type Subject = string | null;

interface Tally {
  limit: number;
  waiting: number;
  goodUntil: number;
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

/** Keeps the backlog within its limits. */
@Injectable()
export class BacklogLimiter {
  private readonly tallies = new Map<Subject, Tally>();
  private readonly times = new TtlCache<Subject, number | null>(1000);
  private readonly underWay = new Map<Subject, Promise<number | null>>();

  constructor(
    private readonly forecaster: Forecaster,
    private readonly book: LaneHeadCache,
  ) {}

  /** For the start of a transaction that accepts builds of the tenants. Returns a way to take room for one, or be refused. */
  async beginAccepting(tx: Transaction, config: SchedulingConfig, tenants: string[]): Promise<TakeRoom> {
    const limits = [...new Set([null, ...tenants])].flatMap((subject) => {
      const limit = subject ? config.quotaOf(subject).backlogLimit : config.settings.backlogLimit;
      return limit ? { subject, limit } : [];
    });
    // Instances count and accept in turn. The row of the tenant that always exists stands for the fleet.
    const exact = limits.filter(({ limit }) => limit <= MOST_EXACT).map(({ subject }) => subject ?? DEFAULT_TENANT);
    if (exact.length > 0) await tx.rows('SELECT name FROM tenants WHERE name IN (?) ORDER BY name FOR UPDATE', [exact]);
    const tallies = new Map<Subject, Tally>();
    for (const { subject, limit } of limits) tallies.set(subject, await this.tally(tx, subject, limit));
    return (lane, requires) => {
      const { tenant } = lane;
      const own = [tenant, null].flatMap((subject) => {
        const tally = tallies.get(subject);
        if (tally && tally.waiting >= tally.limit)
          throw new BacklogFull(
            subject,
            tally.waiting - tally.limit + 1,
            `backlogLimit of ${tally.limit} waiting builds`,
          );
        return tally ?? [];
      });
      if (!this.book.reserveMemory(lane, requires)) throw new BacklogFull(tenant, 1, LANE_LIMIT);
      for (const tally of own) tally.waiting++;
    };
  }

  /** Adds when there should be room again, by the forecast. */
  async withRetryAfter(refusal: BacklogFull): Promise<Problem> {
    const { subject, excess } = refusal;
    const forecast =
      this.underWay.get(subject) ?? this.times.get(subject, () => this.forecaster.timeToStart(excess, subject));
    this.underWay.set(subject, forecast);
    const done = forecast.finally(() => this.underWay.delete(subject));
    const ms = await Promise.race([done, delay(PATIENCE_MS, null, { ref: false })]);
    return refusal.retryAfter(ms === null ? UNKNOWN_S : Math.min(ms / 1000, LONGEST_S));
  }

  private async tally(tx: Transaction, subject: Subject, limit: number): Promise<Tally> {
    const known = this.tallies.get(subject);
    if (known?.limit === limit && performance.now() < known.goodUntil) return known;
    const tally = (limit > MOST_EXACT && (await this.bound(tx, limit))) || (await this.count(tx, subject, limit));
    this.tallies.set(subject, tally);
    return tally;
  }

  /** No more builds wait than have been accepted since the oldest of them. Far below the limit, that will do. */
  private async bound(tx: Transaction, limit: number): Promise<Tally | undefined> {
    const oldest = (hot: boolean) =>
      `COALESCE((SELECT id FROM builds FORCE INDEX (spill) WHERE status = 'queued' AND hot = ${hot} ORDER BY id LIMIT 1), newest)`;
    const [row] = await tx.rows<{ most: number | null }>(
      `SELECT newest + 1 - LEAST(${oldest(true)}, ${oldest(false)}) AS most FROM (SELECT MAX(id) AS newest FROM builds) ids`,
    );
    const waiting = Number(row?.most);
    const goodFor = Math.min((limit - waiting) / BUILDS_PER_MS, LONGEST_KEPT_MS);
    return goodFor >= 1000 ? { limit, waiting, goodUntil: performance.now() + goodFor } : undefined;
  }

  private async count(tx: Transaction, subject: Subject, limit: number): Promise<Tally> {
    const [where, values] = whereAll({ 'status = ?': 'queued', 'tenant = ?': subject ?? undefined });
    const [row] = await tx.rows<{ count: number }>(`SELECT COUNT(*) AS count FROM builds WHERE ${where}`, values);
    const waiting = Number(row?.count);
    const goodFor =
      limit <= MOST_EXACT ? 0 : Math.max(1000, Math.min((limit - waiting) / BUILDS_PER_MS, LONGEST_KEPT_MS));
    return { limit, waiting, goodUntil: performance.now() + goodFor };
  }
}
