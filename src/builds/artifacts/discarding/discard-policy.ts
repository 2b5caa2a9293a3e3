import { Injectable } from '@nestjs/common';
import { BUILD_STATUSES, type BuildStatus } from '../../lifecycle/status';
import type { DiscardRule } from '../../../jenkins/job-xml/facts/discard-rule';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import { counted } from '../../../platform/text/words';
import type { ArtifactTransfer } from '../records/artifact-transfer.entity';
import { DiscardRulesService } from './discard-rules.service';

const AT_ONCE = 100;

export type Discard = Pick<ArtifactTransfer, 'attemptId' | 'buildId'> & { reason: string };

/** The ids of a job's newest builds of each status that have started. Its backlog, which may be long, is not read. */
const newestOf = (jobId: number, statuses: readonly BuildStatus[], most: number) =>
  statuses
    .map(
      (status) => `(SELECT id FROM builds FORCE INDEX (by_outcome)
        WHERE jobId = ${jobId} AND status = '${status}' AND started = TRUE ORDER BY id DESC LIMIT ${most})`,
    )
    .join(' UNION ALL ');

/** Judges copies as Jenkins' `LogRotator` judges builds, over all the builds of a job in the fleet. */
@Injectable()
export class DiscardPolicy {
  constructor(
    private readonly database: Database,
    private readonly rules: DiscardRulesService,
    private readonly clock: Clock,
  ) {}

  /** The jobs that have copies to judge or to delete. */
  async jobIds(): Promise<number[]> {
    const rows = await this.database.rows<{ jobId: number }>(
      'SELECT DISTINCT jobId FROM artifact_copies FORCE INDEX (by_rule) WHERE discardable = TRUE',
    );
    return rows.map(({ jobId }) => jobId);
  }

  /** That of its present version. */
  async ruleOf(jobId: number): Promise<DiscardRule | null> {
    const [job] = await this.database.rows<{ versionId: number }>('SELECT versionId FROM jobs WHERE id = ?', [jobId]);
    return job ? this.rules.ruleOf(job.versionId) : null;
  }

  /** Some of the job's copies that have ended and that its rule discards. With `attemptId`, only that pending one. */
  async due(jobId: number, attemptId?: number): Promise<Discard[]> {
    const rule = await this.ruleOf(jobId);
    if (!rule) return [];
    const newestDiscarded = rule.builds === null ? 0 : await this.newest(jobId, BUILD_STATUSES, rule.builds);
    const keptSince = newestDiscarded > 0 ? await this.firstStartAfter(jobId, newestDiscarded) : null;
    const startedBefore = new Date(rule.days === null ? 0 : Math.max(0, +this.clock.now() - rule.days * DAY_MS));
    const spared = rule.removeLastBuild
      ? [0]
      : [await this.newest(jobId, ['succeeded', 'unstable']), await this.newest(jobId, ['succeeded'])];
    const found = await this.database.rows<Omit<Discard, 'reason'> & { startedAt: Date }>(
      `SELECT c.attemptId, c.buildId, b.startedAt FROM artifact_copies c STRAIGHT_JOIN builds b ON b.id = c.buildId
       WHERE c.discardable = TRUE AND c.jobId = ?
         AND ${attemptId ? `c.attemptId = ${attemptId}` : "c.status NOT IN ('pending', 'discarded')"}
         AND b.finishedAt IS NOT NULL AND NOT b.keepForever AND b.id NOT IN (?)
         AND ((b.id <= ? AND b.startedAt <= COALESCE(?, b.startedAt)) OR b.startedAt < ?)
       LIMIT ${AT_ONCE}`,
      [jobId, spared, newestDiscarded, keptSince, startedBefore],
    );
    return found.map(({ startedAt, ...copy }) => {
      const limit =
        startedAt < startedBefore
          ? `for ${counted(rule.days ?? 0, 'day')}`
          : `of the last ${counted(rule.builds ?? 0, 'build')}`;
      return { ...copy, reason: `They were discarded by the job's rule, which keeps artifacts ${limit}.` };
    });
  }

  /** Returns false if the build was kept for ever meanwhile, or the copy is no longer among `statuses`. */
  async record(tx: Transaction, { attemptId, buildId, reason }: Discard, statuses: ArtifactTransfer['status'][]) {
    const unkept = await tx.rows('SELECT 1 FROM builds WHERE id = ? AND NOT keepForever FOR UPDATE', [buildId]);
    const discarded = { status: 'discarded', reason, blame: null, dueAt: null, finishedAt: this.clock.now() };
    const where = 'attemptId = ? AND status IN (?)';
    if (unkept.length === 0 || !(await tx.update('artifact_copies', discarded, where, [attemptId, statuses])))
      return false;
    await tx.execute('DELETE FROM artifact_lists WHERE attemptId = ?', [attemptId]);
    return true;
  }

  /** Some of the job's discarded copies whose files may still be in the store. */
  undeleted(jobId: number): Promise<ArtifactTransfer[]> {
    return this.database.rows(
      `SELECT * FROM artifact_copies FORCE INDEX (by_rule)
       WHERE discardable = TRUE AND jobId = ? AND status = 'discarded' LIMIT ${AT_ONCE}`,
      [jobId],
    );
  }

  async recordDeleted(tx: Transaction, { attemptId }: ArtifactTransfer): Promise<void> {
    await tx.update('artifact_copies', { discardable: false }, 'attemptId = ?', [attemptId]);
  }

  /**
   * When the first of the job's builds with a higher id started. Ids follow the requests, but Jenkins counts builds as
   * they start, so one that waited until after this is still among the last.
   */
  private async firstStartAfter(jobId: number, buildId: number): Promise<Date | null> {
    const [first] = await this.database.rows<{ startedAt: Date | null }>(
      `SELECT MIN(startedAt) AS startedAt FROM builds FORCE INDEX (by_outcome)
       WHERE jobId = ? AND status IN (?) AND started = TRUE AND id > ?`,
      [jobId, BUILD_STATUSES, buildId],
    );
    return first?.startedAt ?? null;
  }

  /** The id of the newest such build after `skip` of them, or 0. */
  private async newest(jobId: number, statuses: readonly BuildStatus[], skip = 0): Promise<number> {
    const [build] = await this.database.rows<{ id: number }>(
      `SELECT id FROM (${newestOf(jobId, statuses, skip + 1)}) found ORDER BY id DESC LIMIT ${skip}, 1`,
    );
    return build?.id ?? 0;
  }
}
