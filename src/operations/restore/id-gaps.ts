import { nextIdOf, type Sql } from '../../platform/database/sql';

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
/** Added to the lost time, for a burst in a short one. */
const MARGIN_S = 10_000;
/** A backup that is years old must not use up an INT. */
const MAX_LOST_S = 365 * 86_400;

/** People read numbers and versions hold them, so these gaps go by each job's own pace. */
const NUMBERS = { margin: 100, leastPerDay: 100, timesItsPace: 3, paceOverDays: 7 };

export async function skipIds(sql: Sql, lostMs: number): Promise<void> {
  const seconds = Math.min(lostMs / 1000, MAX_LOST_S) + MARGIN_S;
  for (const [table, rate] of Object.entries(IDS_PER_SECOND)) {
    const next = await nextIdOf(sql, table);
    await sql.execute(`ALTER TABLE ${table} AUTO_INCREMENT = ${next + Math.ceil(rate * seconds)}`);
  }
}

export async function skipNumbers(sql: Sql, lostSince: Date, lostMs: number): Promise<void> {
  const { margin, leastPerDay, timesItsPace, paceOverDays } = NUMBERS;
  // A job that is younger than the span has had less time for its builds, but counts as an hour old at least.
  const days = `LEAST(${paceOverDays}, GREATEST(TIMESTAMPDIFF(SECOND, j.createdAt, ?), 3600) / 864e2)`;
  await sql.execute(
    `UPDATE jobs j LEFT JOIN (
       SELECT b.jobId, COUNT(*) AS builds FROM tenants t STRAIGHT_JOIN builds b FORCE INDEX (by_time) ON b.tenant = t.name
       WHERE b.createdAt > ? GROUP BY b.jobId
     ) recent ON recent.jobId = j.id
     SET j.nextNumber = j.nextNumber + ${margin}
       + CEIL(? * GREATEST(${leastPerDay}, ${timesItsPace} * COALESCE(recent.builds, 0) / ${days}))`,
    [
      new Date(lostSince.getTime() - paceOverDays * 86_400_000),
      Math.min(lostMs / 1000, MAX_LOST_S) / 86_400,
      lostSince,
    ],
  );
}
