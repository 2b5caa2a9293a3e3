import { Injectable } from '@nestjs/common';
import { LessThanOrEqual } from 'typeorm';
import { Database } from '../../platform/database/database';
import { overwriting, type Transaction } from '../../platform/database/transaction';
import { Workspace } from './workspace.entity';

/** The table `workspaces`. */
@Injectable()
export class WorkspacesRepository {
  constructor(private readonly database: Database) {}

  /** Keeps the higher count, unless the job was renamed. Runs for every build, so builds that end together share the statement. */
  recordUse(tx: Transaction, workspace: Workspace): Promise<void> {
    const { nameKey, executionJob, executionNumber, usedAt } = workspace;
    const latest = overwriting({ nameKey, executionJob, executionNumber, usedAt });
    return tx.upsert(
      Workspace,
      [workspace],
      `count = GREATEST(IF(nameKey = VALUES(nameKey), count, 0), VALUES(count)), ${latest}`,
    );
  }

  /** Deletes all of a job's rows or, with `only`, its row for one controller unless that has been used since `usedAt`. */
  async deleteOfJob(jobId: number, only?: Pick<Workspace, 'controllerId' | 'usedAt'>): Promise<void> {
    const narrowed = only && { controllerId: only.controllerId, usedAt: LessThanOrEqual(only.usedAt) };
    await this.database.manager.delete(Workspace, { jobId, ...narrowed });
  }

  async deleteOfController(tx: Transaction, controllerId: number): Promise<void> {
    await tx.manager.delete(Workspace, { controllerId });
  }
}
