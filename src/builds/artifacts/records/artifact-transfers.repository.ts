import { Injectable } from '@nestjs/common';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import { digest } from '../../../platform/crypto/digest';
import type { Transaction } from '../../../platform/database/transaction';
import type { ArtifactTransfer, ArtifactFile } from './artifact-transfer.entity';
import type { ExecutedAttempt } from './execution-access';

const ROWS_AT_ONCE = 200;

type Subject = Pick<ExecutedAttempt, 'id' | 'buildId' | 'controllerId' | 'jobId'>;

interface Facts {
  hasArtifacts?: boolean;
  /** The job's rule may discard it. */
  followsRule?: boolean;
}

/** The tables of copies and their files. */
@Injectable()
export class ArtifactTransfersRepository {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async find(attemptId: number): Promise<ArtifactTransfer | undefined> {
    return (
      await this.database.rows<ArtifactTransfer>('SELECT * FROM artifact_copies WHERE attemptId = ?', [attemptId])
    )[0];
  }

  /** In the controller's order. */
  async filesOf(attemptId: number): Promise<ArtifactFile[]> {
    const files = await this.database.rows<ArtifactFile>('SELECT * FROM artifact_files WHERE attemptId = ?', [
      attemptId,
    ]);
    return files.sort((a, b) => a.position - b.position);
  }

  async fileOf(attemptId: number, path: string): Promise<ArtifactFile | undefined> {
    const statement = 'SELECT * FROM artifact_files WHERE attemptId = ? AND pathKey = ?';
    return (await this.database.rows<ArtifactFile>(statement, [attemptId, digest(path)]))[0];
  }

  async attemptOf({ attemptId }: Pick<ArtifactTransfer, 'attemptId'>): Promise<ExecutedAttempt | undefined> {
    return (await this.database.rows<ExecutedAttempt>('SELECT * FROM attempts WHERE id = ?', [attemptId]))[0];
  }

  async anyPending(): Promise<boolean> {
    return (await this.database.rows("SELECT 1 FROM artifact_copies WHERE status = 'pending' LIMIT 1")).length > 0;
  }

  /** The longest due first. */
  due(except: { attemptIds: number[]; controllerIds: number[] }, most: number): Promise<ArtifactTransfer[]> {
    return this.database.rows(
      `SELECT * FROM artifact_copies FORCE INDEX (due)
       WHERE status = 'pending' AND dueAt <= ? AND attemptId NOT IN (?) AND controllerId NOT IN (?) ORDER BY dueAt LIMIT ?`,
      [this.clock.now(), [0, ...except.attemptIds], [0, ...except.controllerIds], most],
    );
  }

  /** Safe to repeat. An execution that is known to have no artifacts is done with at once. */
  async add(tx: Transaction, { id, buildId, controllerId, jobId }: Subject, facts: Facts = {}): Promise<void> {
    const { hasArtifacts, followsRule = false } = facts;
    const now = this.clock.now();
    const progress = hasArtifacts === false ? ['copied', 0, null, now] : ['pending', null, now, null];
    await tx.execute(
      `INSERT INTO artifact_copies (attemptId, buildId, controllerId, jobId, requestedAt, expected, discardable, status, total, dueAt, finishedAt)
       VALUES (?) ON DUPLICATE KEY UPDATE attemptId = attemptId`,
      [
        [
          id,
          buildId,
          controllerId,
          jobId,
          now,
          hasArtifacts === true,
          followsRule && hasArtifacts !== false,
          ...progress,
        ],
      ],
    );
  }

  /** Begins a new round, whatever became of the last, unless the job's rule has discarded it. */
  async reopen(tx: Transaction, attempt: Subject): Promise<void> {
    await this.add(tx, attempt);
    await tx.execute(
      `UPDATE artifact_copies SET status = 'pending', round = round + 1, planned = FALSE, tries = 0, blame = NULL,
         reason = NULL, requestedAt = ?, dueAt = ?, failingSince = NULL, finishedAt = NULL
       WHERE attemptId = ? AND status <> 'discarded'`,
      [this.clock.now(), this.clock.now(), attempt.id],
    );
  }

  /** Returns false if the copy has been asked for again meanwhile. */
  changeIfCurrent(
    tx: Transaction,
    { attemptId, round }: ArtifactTransfer,
    changes: Partial<ArtifactTransfer>,
  ): Promise<boolean> {
    return tx.update('artifact_copies', changes, "attemptId = ? AND round = ? AND status = 'pending'", [
      attemptId,
      round,
    ]);
  }

  /** Deletes all that is recorded about the artifacts of these builds. Their attempts must still be there. */
  async deleteOfBuilds(tx: Transaction, buildIds: number[]): Promise<void> {
    for (const table of ['artifact_files', 'artifact_copies', 'artifact_lists'])
      await tx.execute(
        `DELETE t FROM attempts a STRAIGHT_JOIN ${table} t ON t.attemptId = a.id WHERE a.buildId IN (?)`,
        [buildIds],
      );
    await tx.execute('DELETE FROM keep_checks WHERE buildId IN (?)', [buildIds]);
  }

  /** Files that have a row keep it. */
  async addFiles(tx: Transaction, attemptId: number, paths: string[]): Promise<void> {
    const rows = paths.map((path, position) => [attemptId, digest(path), position, path, 'pending']);
    for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
      await tx.execute(
        `INSERT INTO artifact_files (attemptId, pathKey, position, path, state) VALUES ?
         ON DUPLICATE KEY UPDATE attemptId = attemptId`,
        [rows.slice(at, at + ROWS_AT_ONCE)],
      );
    }
  }

  async changeFiles(tx: Transaction, files: ArtifactFile[], changes: Partial<ArtifactFile>): Promise<void> {
    if (!files[0]) return;
    const keys = files.map(({ pathKey }) => pathKey);
    await tx.update('artifact_files', changes, 'attemptId = ? AND pathKey IN (?)', [files[0].attemptId, keys]);
  }
}
