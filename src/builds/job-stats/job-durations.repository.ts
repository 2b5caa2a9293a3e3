import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../platform/database/transaction';
import { JobDuration } from './job-duration.entity';

const RECENT_BUILDS = 10;

/** The table `job_durations`. */
@Injectable()
export class JobDurationsRepository {
  /** Runs for every build, so builds that end together share the statement. */
  add(tx: Transaction, jobId: number, ms: number): Promise<void> {
    return tx.upsert(
      JobDuration,
      [{ jobId, recent: String(Math.max(0, Math.round(ms))) }],
      `recent = SUBSTRING_INDEX(CONCAT(VALUES(recent), ',', recent), ',', ${RECENT_BUILDS})`,
    );
  }
}
