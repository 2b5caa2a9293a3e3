import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import type { Reached } from './milestone-order';
import type { Milestone } from './milestone.entity';

export type BuildReached = Reached & Pick<Milestone, 'buildId' | 'jobId'>;

/** Reads how far builds have come, and whether they have ended. */
@Injectable()
export class MilestonesQueries {
  constructor(private readonly database: Database) {}

  newerThan(sql: Sql, jobId: number, number: number): Promise<BuildReached[]> {
    return this.reached(sql, 'm.jobId = ? AND m.number > ?', [jobId, number]);
  }

  /** The builds that have reached a milestone, and whose end has yet to be acted on. */
  unsettled(): Promise<BuildReached[]> {
    return this.reached(this.database, 'm.settled = FALSE', []);
  }

  private async reached(sql: Sql, condition: string, values: number[]): Promise<BuildReached[]> {
    const rows = await sql.rows<Omit<BuildReached, 'ended'> & { finishedAt: Date | null }>(
      `SELECT m.buildId, m.jobId, m.number, MAX(m.ordinal) AS ordinal, b.finishedAt
       FROM milestones m STRAIGHT_JOIN builds b ON b.id = m.buildId
       WHERE ${condition} GROUP BY m.buildId, m.jobId, m.number, b.finishedAt`,
      values,
    );
    return rows.map(({ finishedAt, ...row }) => ({ ...row, ordinal: Number(row.ordinal), ended: finishedAt !== null }));
  }
}
