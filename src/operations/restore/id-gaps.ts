import { Injectable } from '@nestjs/common';
import { JobsRepository } from '../../jobs/jobs.repository';
import { DAY_MS } from '../../platform/database/clock';
import { skipIds } from '../../platform/database/skip-ids';
import type { Sql } from '../../platform/database/sql';
import { RestoreQueries } from './restore.queries';

/**
 * The tables whose ids callers, receivers, controllers or the artifact store remember, and how many ids each is taken to
 * give out in a second at most. A gap grows with the time, so restoring one backup twice lands past the first restore.
 */
const IDS_PER_SECOND = {
  builds: 1000,
  deliveries: 10_000,
  audit_entries: 100,
  alerts: 10,
  jobs: 1,
  job_versions: 10,
  controllers: 1,
  operations: 1,
  tokens: 1,
  webhooks: 1,
};
const DAY_S = 86_400;
/** Added to the lost time, as a short time may have had a burst. */
const MARGIN_S = 10_000;
/** A backup that is years old must not use up an INT. */
const MAX_LOST_S = 365 * DAY_S;

/** People read build numbers, and put them in versions, so these gaps are kept small: they go by each job's own pace. */
const NUMBERS = { margin: 100, leastPerDay: 100, timesItsPace: 3, paceOverDays: 7 };

/** After a restore, skips the ids and build numbers that may have been given out in the time that the database has lost. */
@Injectable()
export class IdGaps {
  constructor(
    private readonly jobs: JobsRepository,
    private readonly queries: RestoreQueries,
  ) {}

  /** This is DDL, so it can't be part of a transaction. */
  async skipIds(sql: Sql, lostMs: number): Promise<void> {
    const seconds = Math.min(lostMs / 1000, MAX_LOST_S) + MARGIN_S;
    for (const [table, rate] of Object.entries(IDS_PER_SECOND)) await skipIds(sql, table, Math.ceil(rate * seconds));
  }

  async skipBuildNumbers(sql: Sql, lostSince: Date, lostMs: number): Promise<void> {
    const { margin, leastPerDay, timesItsPace, paceOverDays } = NUMBERS;
    const lostDays = Math.min(lostMs / 1000, MAX_LOST_S) / DAY_S;
    const jobs = await this.queries.buildsPerJobSince(sql, new Date(lostSince.getTime() - paceOverDays * DAY_MS));
    const gaps = jobs.map(({ id, createdAt, builds }) => {
      // A young job has had less time for its builds, but counts as an hour old at least.
      const ageS = Math.max(Math.trunc((lostSince.getTime() - createdAt.getTime()) / 1000), 3600);
      const perDay = Math.max(leastPerDay, (timesItsPace * builds) / Math.min(paceOverDays, ageS / DAY_S));
      return { id, gap: margin + Math.ceil(lostDays * perDay) };
    });
    await this.jobs.skipNumbers(sql, gaps);
  }
}
