import { Injectable } from '@nestjs/common';
import { In, MoreThan } from 'typeorm';
import { Database } from '../platform/database/database';
import type { Sql } from '../platform/database/sql';
import { WarmUpRequest } from './warm-up-request.entity';

/** The table `warm_up_requests`. */
@Injectable()
export class WarmUpRequestsRepository {
  constructor(private readonly database: Database) {}

  /** The request gets a new id, so a planner that is about to delete the job's earlier one leaves it. */
  async replace(sql: Sql, jobId: number, count: number | null = null): Promise<void> {
    await sql.execute('REPLACE INTO warm_up_requests (jobId, count) VALUES (?, ?)', [jobId, count]);
  }

  pageAfter(id: number, take: number): Promise<WarmUpRequest[]> {
    return this.database.manager.find(WarmUpRequest, { where: { id: MoreThan(id) }, order: { id: 'ASC' }, take });
  }

  async delete(sql: Sql, ids: number[]): Promise<void> {
    await sql.manager.delete(WarmUpRequest, { id: In(ids) });
  }
}
