import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database';
import { Background } from '../platform/loops/background';
import { COSTLY_ROWS, StaleWhileRevalidate } from '../platform/util/stale-while-revalidate';

export interface LaneCount {
  key: string;
  tenant: string;
  headId: number;
  versionId: number;
  /** What the lane's builds ask for beyond their job, as JSON. */
  requires: string;
  jobId: number;
  /** When the head was accepted. */
  since: Date;
  hot: number;
  spilled: number;
}

const isCostly = (lanes: LaneCount[]) =>
  lanes.reduce((builds, { hot, spilled }) => builds + hot + spilled, 0) >= COSTLY_ROWS;

/** Counts the waiting builds by lane, on any instance. */
@Injectable()
export class BacklogCounter {
  private readonly counts: StaleWhileRevalidate<LaneCount[]>;

  constructor(
    private readonly database: Database,
    background: Background,
  ) {
    this.counts = new StaleWhileRevalidate(
      () => this.count(),
      isCostly,
      (refresh) => void background.run('counting the backlog', () => refresh),
    );
  }

  /** Oldest head first. The counts of a large backlog may be a few seconds old. */
  async byLane(): Promise<LaneCount[]> {
    return [...(await this.counts.get())];
  }

  private async count(): Promise<LaneCount[]> {
    const rows = await this.database.rows<LaneCount>(
      `SELECT counts.lane AS \`key\`, b.tenant, b.id AS headId, b.versionId, b.requires, b.jobId, b.createdAt AS since,
         counts.hot, counts.builds - counts.hot AS spilled
       FROM (SELECT lane, MIN(id) AS id, COUNT(*) AS builds, SUM(hot) AS hot FROM builds FORCE INDEX (lanes)
             WHERE status = 'queued' GROUP BY status, lane) counts
       STRAIGHT_JOIN builds b ON b.id = counts.id`,
    );
    return rows
      .map((row) => ({ ...row, hot: Number(row.hot), spilled: Number(row.spilled) }))
      .sort((a, b) => a.headId - b.headId);
  }
}
