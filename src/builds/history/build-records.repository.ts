import { Injectable } from '@nestjs/common';
import { In, IsNull } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { BuildRecord } from './build-record.entity';

export type SourceRecord = Pick<BuildRecord, 'id' | 'result'> & { number: number; lastTrialId: number };

/** The table `build_records`. */
@Injectable()
export class BuildRecordsRepository {
  constructor(private readonly database: Database) {}

  /** An attempt that was stopped to be moved has a result too, and the next one's record replaces its. */
  add(tx: Transaction, records: Omit<BuildRecord, 'id' | 'adoptedBy'>[]): Promise<void> {
    return tx.upsert(
      BuildRecord,
      records,
      'result = VALUES(result), displayName = VALUES(displayName), details = VALUES(details)',
    );
  }

  async ofBuilds(buildIds: number[]): Promise<BuildRecord[]> {
    return buildIds.length > 0 ? this.database.manager.findBy(BuildRecord, { buildId: In(buildIds) }) : [];
  }

  async withIds(ids: number[]): Promise<BuildRecord[]> {
    return ids.length > 0 ? this.database.manager.findBy(BuildRecord, { id: In(ids) }) : [];
  }

  /** Newest first. */
  ofSource(jobId: number, sql: Sql = this.database): Promise<SourceRecord[]> {
    return sql.entities<BuildRecord, SourceRecord>(
      BuildRecord,
      'SELECT id, number, result, lastTrialId FROM build_records WHERE jobId = ? AND buildId IS NULL ORDER BY number DESC',
      [jobId],
    );
  }

  async setAdopter(tx: Transaction, jobId: number, adoptedBy: string | null): Promise<void> {
    await tx.manager.update(BuildRecord, { jobId, buildId: IsNull() }, { adoptedBy });
  }

  async deleteOfSource(tx: Transaction, jobId: number): Promise<void> {
    await tx.manager.delete(BuildRecord, { jobId, buildId: IsNull() });
  }

  async deleteOfBuilds(tx: Transaction, buildIds: number[]): Promise<void> {
    await tx.manager.delete(BuildRecord, { buildId: In(buildIds) });
  }
}
