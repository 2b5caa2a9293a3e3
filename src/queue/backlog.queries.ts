import { Injectable } from '@nestjs/common';
import type { Build } from '../builds/lifecycle/build.entity';
import { Database } from '../platform/database/database';
import { whereAll } from '../platform/database/sql';
import type { Transaction } from '../platform/database/transaction';

type BuildId = Pick<Build, 'id'>;

/** Reads the waiting builds across lanes. Each statement names its index, as it must stay fast with millions of them. */
@Injectable()
export class BacklogQueries {
  constructor(private readonly database: Database) {}

  async countHot(): Promise<number> {
    const [row] = await this.database.rows<{ count: number }>(
      "SELECT COUNT(*) AS count FROM builds FORCE INDEX (spill) WHERE status = 'queued' AND hot = TRUE",
    );
    return Number(row?.count);
  }

  oldestSpilled(limit: number): Promise<Pick<Build, 'id' | 'lane'>[]> {
    return this.database.rows(
      "SELECT id, lane FROM builds FORCE INDEX (spill) WHERE status = 'queued' AND hot = FALSE ORDER BY id LIMIT ?",
      [limit],
    );
  }

  /** Counts the waiting builds, and stops at `limit`. */
  async countUpTo(limit: number): Promise<number> {
    const [row] = await this.database.rows<{ count: number }>(
      "SELECT COUNT(*) AS count FROM (SELECT 1 FROM builds FORCE INDEX (spill) WHERE status = 'queued' LIMIT ?) waiting",
      [limit],
    );
    return Number(row?.count);
  }

  /** Counts the waiting builds of a tenant, or with null of the fleet. */
  async count(tx: Transaction, tenant: string | null): Promise<number> {
    const [where, values] = whereAll({ 'status = ?': 'queued', 'tenant = ?': tenant ?? undefined });
    const [row] = await tx.rows<{ count: number }>(`SELECT COUNT(*) AS count FROM builds WHERE ${where}`, values);
    return Number(row?.count);
  }

  /** How many builds have been accepted since the oldest that still waits. No more than that can be waiting. */
  async upperBound(tx: Transaction): Promise<number> {
    const oldest = (hot: boolean) =>
      `COALESCE((SELECT id FROM builds FORCE INDEX (spill) WHERE status = 'queued' AND hot = ${hot} ORDER BY id LIMIT 1), newest)`;
    const [row] = await tx.rows<{ most: number | null }>(
      `SELECT newest + 1 - LEAST(${oldest(true)}, ${oldest(false)}) AS most FROM (SELECT MAX(id) AS newest FROM builds) ids`,
    );
    return Number(row?.most);
  }

  /** Counts the builds accepted up to `acceptedBy`, among the `limit` oldest hot and the `limit` oldest spilled builds. */
  async countOverdue(acceptedBy: Date, limit: number): Promise<{ count: number; since: Date } | undefined> {
    const oldest = (hot: boolean) =>
      `(SELECT createdAt FROM builds FORCE INDEX (spill) WHERE status = 'queued' AND hot = ${hot} ORDER BY id LIMIT ?)`;
    const [row] = await this.database.rows<{ count: number; since: Date }>(
      `SELECT COUNT(*) AS count, MIN(createdAt) AS since FROM (${oldest(true)} UNION ALL ${oldest(false)}) oldest
       WHERE createdAt <= ?`,
      [limit, limit, acceptedBy],
    );
    return row && { count: Number(row.count), since: row.since };
  }

  /** Only a waiting build has an `expiresAt`. */
  expired(now: Date, exceptIds: unknown[], limit: number): Promise<BuildId[]> {
    return this.database.rows('SELECT id FROM builds WHERE expiresAt <= ? AND id NOT IN (?) LIMIT ?', [
      now,
      exceptIds,
      limit,
    ]);
  }

  /** A deleted job has no `nameKey`. */
  ofDeletedJobs(exceptIds: unknown[], limit: number): Promise<BuildId[]> {
    return this.database.rows(
      `SELECT b.id FROM jobs j FORCE INDEX (by_name)
       STRAIGHT_JOIN builds b FORCE INDEX (by_outcome) ON b.jobId = j.id AND b.status = 'queued'
       WHERE j.nameKey IS NULL AND b.id NOT IN (?) LIMIT ?`,
      [exceptIds, limit],
    );
  }

  /** The id of the oldest waiting build of a concurrency group. */
  async firstInGroup(groupKey: string): Promise<number | null> {
    const [row] = await this.database.rows<{ id: number | null }>(
      "SELECT MIN(id) AS id FROM builds WHERE groupKey = ? AND status = 'queued'",
      [groupKey],
    );
    return row?.id ?? null;
  }

  /** The lane of any waiting build of the concurrency group that is older than `buildId`. */
  async laneOfOlderInGroup(tx: Transaction, groupKey: string, buildId: number): Promise<string | undefined> {
    const [older] = await tx.rows<Pick<Build, 'lane'>>(
      "SELECT lane FROM builds FORCE INDEX (by_group) WHERE groupKey = ? AND status = 'queued' AND id < ? LIMIT 1",
      [groupKey, buildId],
    );
    return older?.lane;
  }

  /** The older waiting builds of the build's own job in its concurrency group, oldest first. */
  olderOfJobInGroup(
    tx: Transaction,
    { id, jobId, groupKey }: Pick<Build, 'id' | 'jobId' | 'groupKey'>,
    limit: number,
  ): Promise<BuildId[]> {
    return tx.rows(
      `SELECT id FROM builds FORCE INDEX (by_group)
       WHERE groupKey = ? AND status = 'queued' AND id < ? AND jobId = ? ORDER BY id LIMIT ?`,
      [groupKey, id, jobId, limit],
    );
  }
}
