import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import { ArtifactList } from './artifact-list.entity';

/** The table `artifact_lists`. */
@Injectable()
export class ArtifactListsRepository {
  constructor(private readonly database: Database) {}

  /** Runs for every build that has artifacts. */
  async replace(attemptId: number, paths: string[]): Promise<void> {
    await this.database.execute('REPLACE INTO artifact_lists VALUES (?, ?)', [attemptId, JSON.stringify(paths)]);
  }

  async delete(tx: Transaction, attemptId: number): Promise<void> {
    await tx.manager.delete(ArtifactList, { attemptId });
  }
}
