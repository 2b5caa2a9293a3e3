import { Injectable } from '@nestjs/common';
import { Build } from '../../builds/lifecycle/build.entity';
import { Database } from '../../platform/database/database';

export type OldBuild = Pick<Build, 'id' | 'tenant' | 'metadata' | 'size'> & { finishedAt: Date };

/** A file in the artifact store. `number` is its attempt's. */
export interface FileOfBuild {
  attemptId: number;
  buildId: number;
  number: number;
  path: string;
}

/** What retention reads from the tables of other modules. The index hints keep each read short on large tables. */
@Injectable()
export class RetentionQueries {
  constructor(private readonly database: Database) {}

  /** The next builds after `last` that reports have counted, and that are not kept for ever. */
  buildsEndedBefore(
    before: Date,
    logRemoved: boolean,
    last: Pick<OldBuild, 'finishedAt' | 'id'>,
    limit: number,
  ): Promise<OldBuild[]> {
    return this.database.entities<Build, OldBuild>(
      Build,
      `SELECT id, tenant, metadata, size, finishedAt FROM builds FORCE INDEX (ageing)
       WHERE counted = TRUE AND logRemoved = ? AND finishedAt >= ? AND finishedAt < ? AND (finishedAt > ? OR id > ?)
         AND NOT keepForever
       ORDER BY finishedAt, id LIMIT ?`,
      [logRemoved, last.finishedAt, before, last.finishedAt, last.id, limit],
    );
  }

  /** The builds with a webhook to deliver, artifacts to transfer, a lock, or an attempt that reports have yet to count. */
  async inUseAmong(buildIds: number[]): Promise<Set<number>> {
    const rows = await this.database.rows<{ buildId: number }>(
      `SELECT buildId FROM deliveries FORCE INDEX (by_build) WHERE buildId IN (?) AND status = 'pending'
       UNION SELECT a.buildId FROM attempts a FORCE INDEX (by_build) LEFT JOIN artifact_copies c ON c.attemptId = a.id
         WHERE a.buildId IN (?) AND (NOT a.counted OR c.status = 'pending'
           OR EXISTS (SELECT 1 FROM lock_claims k JOIN locks l ON l.claimId = k.id WHERE k.attemptId = a.id))`,
      [buildIds, buildIds],
    );
    return new Set(rows.map(({ buildId }) => buildId));
  }

  storedFilesOf(buildIds: number[]): Promise<FileOfBuild[]> {
    return this.database.rows(
      `SELECT f.attemptId, a.buildId, a.number, f.path
       FROM attempts a STRAIGHT_JOIN artifact_files f ON f.attemptId = a.id WHERE a.buildId IN (?)`,
      [buildIds],
    );
  }
}
