import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { CutoverStage } from './import.dto';
import { JobImport } from './job-import.entity';

export type ImportChanges = Partial<Pick<JobImport, 'stage' | 'staysDisabled' | 'adoptedBy' | 'original'>>;

/** Reads and writes `moves`, the table of imported jobs. */
@Injectable()
export class JobImportRepository {
  constructor(private readonly database: Database) {}

  async findEncryptedOriginal(jobId: number): Promise<string | null> {
    return (await this.database.manager.findOneBy(JobImport, { jobId }))?.original ?? null;
  }

  /** Returns false if the job has not been imported before. */
  async updateSourceIfImported(
    sql: Sql,
    jobId: number,
    changes: Pick<JobImport, 'source' | 'digest' | 'changedAt'>,
  ): Promise<boolean> {
    return Boolean((await sql.manager.update(JobImport, { jobId }, changes)).affected);
  }

  /** Replaces the row that a deleted job of the same name has left. */
  async insertReplacingName(sql: Sql, row: Omit<JobImport, 'adoptedBy' | 'original'>): Promise<void> {
    await sql.manager.delete(JobImport, { tenant: row.tenant, nameKey: row.nameKey });
    await sql.manager.insert(JobImport, row);
  }

  /** Returns false if the job is in another stage by now. */
  async updateIfInStage(
    sql: Sql,
    jobId: number,
    stage: CutoverStage,
    changes: ImportChanges & Pick<JobImport, 'changedAt'>,
  ): Promise<boolean> {
    return Boolean((await sql.manager.update(JobImport, { jobId, stage }, changes)).affected);
  }
}
