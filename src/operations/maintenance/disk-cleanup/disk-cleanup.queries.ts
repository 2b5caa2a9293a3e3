import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Job } from '../../../jobs/job.entity';
import { Database } from '../../../platform/database/database';
import type { CleanupContext } from './choose-removals';

/** What a clean-up reads from the tables of other modules. */
@Injectable()
export class DiskCleanupQueries {
  constructor(private readonly database: Database) {}

  /** Deleted jobs are included. */
  async jobsById(ids: number[]): Promise<CleanupContext['jobs']> {
    const jobs = await this.database.manager.find(Job, {
      select: { id: true, name: true, deletedAt: true },
      where: { id: In(ids) },
    });
    return new Map(jobs.map(({ id, name, deletedAt }) => [id, { name, deleted: deletedAt !== null }]));
  }

  /** The jobs with a build or a warm-up under way on the controller. */
  async jobIdsActiveOn(controllerId: number): Promise<Set<number>> {
    const rows = await this.database.rows<{ jobId: number }>(
      `SELECT jobId FROM attempts WHERE openOn = ?
       UNION SELECT jobId FROM warm_ups WHERE controllerId = ? AND status = 'running'`,
      [controllerId, controllerId],
    );
    return new Set(rows.map(({ jobId }) => jobId));
  }
}
