import { Injectable } from '@nestjs/common';
import type { Quota } from '../gateway/tenants/quota';
import { Database } from '../platform/database/database';
import type { PauseWithJob } from './pause.entity';

/** Reads the parts of the scheduling configuration that come from the tenants' and the jobs' tables. */
@Injectable()
export class SchedulingConfigQueries {
  constructor(private readonly database: Database) {}

  async quotasByTenant(): Promise<Map<string, Quota>> {
    const tenants = await this.database.rows<Quota & { name: string }>(
      'SELECT name, weight, maxRunning, maxPriority, backlogLimit FROM tenants',
    );
    return new Map(tenants.map((tenant) => [tenant.name, tenant]));
  }

  /** Leaves out the pauses of deleted jobs. */
  pauses(): Promise<PauseWithJob[]> {
    return this.database.rows(
      `SELECT p.*, j.name AS job FROM pauses p LEFT JOIN jobs j ON j.id = p.jobId
       WHERE j.deletedAt IS NULL ORDER BY p.id`,
    );
  }
}
