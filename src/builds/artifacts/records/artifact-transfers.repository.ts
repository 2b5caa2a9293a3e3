import { Injectable } from '@nestjs/common';
import { In, MoreThanOrEqual, Not } from 'typeorm';
import type { ListedArtifact } from '../../../jenkins/client/artifact-calls';
import { digest } from '../../../platform/crypto/digest';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import type { TaskItem } from '../../../platform/tasks/task';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { ArtifactFile } from './artifact-file.entity';
import { ArtifactTransfer, type TransferStatus } from './artifact-transfer.entity';
import { KeepCheck } from './keep-check.entity';

type Source = Pick<Attempt, 'id' | 'buildId' | 'controllerId' | 'jobId'>;

interface Known {
  /** Undefined if the controller has not said. */
  hasArtifacts?: boolean;
  /** The job's rule may discard the artifacts. */
  followsRule?: boolean;
}

/**
 * The tables `artifact_copies` and `artifact_files`. Statements that loops repeat name their index, as ended transfers
 * pile up.
 */
@Injectable()
export class ArtifactTransfersRepository {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  find(attemptId: number): Promise<ArtifactTransfer | null> {
    return this.database.manager.findOneBy(ArtifactTransfer, { attemptId });
  }

  anyPending(): Promise<boolean> {
    return this.database.manager.existsBy(ArtifactTransfer, { status: 'pending' });
  }

  /** Any one pending transfer whose last run failed for that cause. */
  findPendingBlamedOn(blame: 'store' | 'space', minTries = 0): Promise<ArtifactTransfer | null> {
    return this.database.manager.findOneBy(ArtifactTransfer, {
      status: 'pending',
      blame,
      tries: MoreThanOrEqual(minTries),
    });
  }

  /** The longest due first, as attempts grouped by their controllers. */
  findDue(except: { ids: number[]; groupIds: number[] }, limit: number): Promise<TaskItem[]> {
    return this.database.rows(
      `SELECT attemptId AS id, controllerId AS groupId FROM artifact_copies FORCE INDEX (due)
       WHERE status = 'pending' AND dueAt <= ? AND attemptId NOT IN (?) AND controllerId NOT IN (?) ORDER BY dueAt LIMIT ?`,
      [this.clock.now(), [0, ...except.ids], [0, ...except.groupIds], limit],
    );
  }

  failedSince(since: Date): Promise<Pick<ArtifactTransfer, 'attemptId' | 'buildId' | 'round' | 'reason'>[]> {
    return this.database.rows(
      "SELECT attemptId, buildId, round, reason FROM artifact_copies FORCE INDEX (by_ending) WHERE status = 'failed' AND finishedAt > ?",
      [since],
    );
  }

  /** The jobs that have transfers to judge by their rule, or files to delete. */
  async jobsWithDiscardable(): Promise<number[]> {
    const rows = await this.database.rows<{ jobId: number }>(
      'SELECT DISTINCT jobId FROM artifact_copies FORCE INDEX (by_rule) WHERE discardable = TRUE',
    );
    return rows.map(({ jobId }) => jobId);
  }

  /** Some of the job's discarded transfers whose files may still be in the store. */
  discardedButStored(jobId: number): Promise<Pick<ArtifactTransfer, 'attemptId' | 'buildId'>[]> {
    return this.database.rows(
      `SELECT attemptId, buildId FROM artifact_copies FORCE INDEX (by_rule)
       WHERE discardable = TRUE AND jobId = ? AND status = 'discarded' LIMIT 100`,
      [jobId],
    );
  }

  /** In the controller's order. There may be 10,000, which TypeORM would be slow to convert. */
  async filesOf(attemptId: number): Promise<ArtifactFile[]> {
    const files = await this.database.rows<ArtifactFile>('SELECT * FROM artifact_files WHERE attemptId = ?', [
      attemptId,
    ]);
    return files.sort((a, b) => a.position - b.position);
  }

  fileOf(attemptId: number, path: string): Promise<ArtifactFile | null> {
    return this.database.manager.findOneBy(ArtifactFile, { attemptId, pathKey: digest(path) });
  }

  /** Safe to repeat. The transfer of an execution that is known to have no artifacts is stored as ended. */
  add(tx: Transaction, source: Source, { hasArtifacts, followsRule = false }: Known = {}): Promise<void> {
    const { id: attemptId, buildId, controllerId, jobId } = source;
    const now = this.clock.now();
    const progress =
      hasArtifacts === false
        ? ({ status: 'copied', total: 0, dueAt: null, finishedAt: now } as const)
        : ({ status: 'pending', total: null, dueAt: now, finishedAt: null } as const);
    const flags = { expected: hasArtifacts === true, discardable: followsRule && hasArtifacts !== false };
    const transfer = { attemptId, buildId, controllerId, jobId, requestedAt: now, ...flags, ...progress };
    return tx.upsert(ArtifactTransfer, [transfer], 'attemptId = attemptId');
  }

  /** Begins a new round, whatever became of the last, unless the job's rule has discarded the artifacts. */
  async reopen(tx: Transaction, source: Source): Promise<void> {
    await this.add(tx, source);
    const now = this.clock.now();
    const unfailed = { tries: 0, blame: null, reason: null, failingSince: null, finishedAt: null };
    await tx.manager.update(
      ArtifactTransfer,
      { attemptId: source.id, status: Not('discarded') },
      { status: 'pending', round: () => 'round + 1', planned: false, requestedAt: now, dueAt: now, ...unfailed },
    );
  }

  /** False if the transfer has ended, or was requested again, since it was read. */
  async updateIfCurrent(
    tx: Transaction,
    transfer: ArtifactTransfer,
    changes: Partial<ArtifactTransfer>,
  ): Promise<boolean> {
    const { attemptId, round } = transfer;
    return (await tx.manager.update(ArtifactTransfer, { attemptId, round, status: 'pending' }, changes)).affected === 1;
  }

  async discardIfAmong(
    tx: Transaction,
    attemptId: number,
    statuses: TransferStatus[],
    reason: string,
  ): Promise<boolean> {
    const discarded = { status: 'discarded', reason, blame: null, dueAt: null, finishedAt: this.clock.now() } as const;
    return (await tx.manager.update(ArtifactTransfer, { attemptId, status: In(statuses) }, discarded)).affected === 1;
  }

  async markDeletedFromStore(tx: Transaction, attemptId: number): Promise<void> {
    await tx.manager.update(ArtifactTransfer, { attemptId }, { discardable: false });
  }

  /** A file that has a row already keeps it. */
  addFiles(tx: Transaction, attemptId: number, listed: ListedArtifact[]): Promise<void> {
    const files = listed.map((file, position) => ({
      ...file,
      attemptId,
      pathKey: digest(file.path),
      position,
      state: 'pending' as const,
    }));
    return tx.upsert(ArtifactFile, files, 'attemptId = attemptId');
  }

  /** The files are all of one transfer. */
  async updateFiles(tx: Transaction, files: ArtifactFile[], changes: Partial<ArtifactFile>): Promise<void> {
    if (!files[0]) return;
    const where = { attemptId: files[0].attemptId, pathKey: In(files.map(({ pathKey }) => pathKey)) };
    await tx.manager.update(ArtifactFile, where, changes);
  }

  /**
   * Deletes all that is recorded about the artifacts of these builds. The rows are found through the builds' attempts.
   */
  async deleteOfBuilds(tx: Transaction, buildIds: number[]): Promise<void> {
    for (const statement of [
      'DELETE artifact_files FROM attempts a STRAIGHT_JOIN artifact_files ON attemptId = a.id WHERE a.buildId IN (?)',
      'DELETE artifact_copies FROM attempts a STRAIGHT_JOIN artifact_copies ON attemptId = a.id WHERE a.buildId IN (?)',
      'DELETE artifact_lists FROM attempts a STRAIGHT_JOIN artifact_lists ON attemptId = a.id WHERE a.buildId IN (?)',
    ])
      await tx.execute(statement, [buildIds]);
    await tx.manager.delete(KeepCheck, { buildId: In(buildIds) });
  }
}
