import { Injectable } from '@nestjs/common';
import type { DiscardRule } from '../../../jenkins/job-xml/facts/discard-rule';
import { JobsRepository } from '../../../jobs/jobs.repository';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import type { Transaction } from '../../../platform/database/transaction';
import { counted } from '../../../platform/text/words';
import { BuildsRepository } from '../../lifecycle/builds.repository';
import { BUILD_STATUSES } from '../../lifecycle/status';
import { ArtifactListsRepository } from '../records/artifact-lists.repository';
import type { ArtifactTransfer, TransferStatus } from '../records/artifact-transfer.entity';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { DiscardRulesService } from './discard-rules.service';
import { DiscardingQueries, type DiscardLimits } from './discarding.queries';

export type Discard = Pick<ArtifactTransfer, 'attemptId' | 'buildId'> & { reason: string };

/** Decides which stored artifacts go, as Jenkins' `LogRotator` would, but over all the builds of a job in the fleet. */
@Injectable()
export class DiscardPolicy {
  constructor(
    private readonly rules: DiscardRulesService,
    private readonly queries: DiscardingQueries,
    private readonly jobs: JobsRepository,
    private readonly builds: BuildsRepository,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly lists: ArtifactListsRepository,
    private readonly clock: Clock,
  ) {}

  /** The rule of the job's current version. */
  async ruleOf(jobId: number): Promise<DiscardRule | null> {
    const job = await this.jobs.findById(jobId);
    return job && this.rules.ruleOf(job.versionId);
  }

  /**
   * Some of the job's ended transfers that its rule discards. With `attemptId`, only that pending transfer is judged.
   */
  async due(jobId: number, attemptId?: number): Promise<Discard[]> {
    const rule = await this.ruleOf(jobId);
    if (!rule) return [];
    const limits = await this.limitsOf(jobId, rule);
    return (await this.queries.transfersPast(jobId, limits, attemptId)).map(({ startedAt, ...transfer }) => {
      const limit =
        startedAt < limits.startedBefore
          ? `for ${counted(rule.days ?? 0, 'day')}`
          : `of the last ${counted(rule.builds ?? 0, 'build')}`;
      return { ...transfer, reason: `They were discarded by the job's rule, which keeps artifacts ${limit}.` };
    });
  }

  /**
   * Returns false if the build has meanwhile been kept for ever, or the transfer's status is no longer among
   * `statuses`.
   */
  async markDiscarded(
    tx: Transaction,
    { attemptId, buildId, reason }: Discard,
    statuses: TransferStatus[],
  ): Promise<boolean> {
    if (!(await this.builds.lockUnlessKept(tx, buildId))) return false;
    if (!(await this.transfers.discardIfAmong(tx, attemptId, statuses, reason))) return false;
    await this.lists.delete(tx, attemptId);
    return true;
  }

  private async limitsOf(jobId: number, { builds, days, removeLastBuild }: DiscardRule): Promise<DiscardLimits> {
    const { queries } = this;
    const newestDiscardedId = builds === null ? 0 : await queries.newestStartedBuild(jobId, BUILD_STATUSES, builds);
    return {
      newestDiscardedId,
      // Ids follow the requests, but Jenkins counts builds as they start. So a build that waited long is still among
      // the last.
      keptSince: newestDiscardedId > 0 ? await queries.firstStartAfter(jobId, newestDiscardedId) : null,
      startedBefore: new Date(days === null ? 0 : Math.max(0, +this.clock.now() - days * DAY_MS)),
      // Jenkins spares the last successful and the last stable build.
      sparedIds: removeLastBuild
        ? []
        : [
            await queries.newestStartedBuild(jobId, ['succeeded', 'unstable']),
            await queries.newestStartedBuild(jobId, ['succeeded']),
          ],
    };
  }
}
