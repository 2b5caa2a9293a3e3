import { Injectable } from '@nestjs/common';
import { BUILD_RESULTS } from '../lifecycle/status';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { PastExecution } from '../../jenkins/client/history-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { buildIdIn } from '../../jenkins/syntax/marker';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { ArtifactStore } from './store/artifact-store';
import { ArtifactTransfersRepository } from './records/artifact-transfers.repository';
import type { ArtifactTransfer } from './records/artifact-transfer.entity';
import type { ExecutedAttempt } from './records/execution-access';
import { StoreUnavailable } from './store/store-backend';

/** An attempt, with what decides whether its execution may go. */
export type AttemptWithArtifacts = ExecutedAttempt & {
  keepForever: boolean;
  copyStatus: ArtifactTransfer['status'] | null;
};

const SELECT_TRACED = `SELECT a.*, b.keepForever, c.status AS copyStatus FROM attempts a
  STRAIGHT_JOIN builds b ON b.id = a.buildId LEFT JOIN artifact_copies c ON c.attemptId = a.id`;

const isOf = (attempt: AttemptWithArtifacts, { marker, number }: PastExecution) =>
  attempt.marker === marker && attempt.executionNumber === number;

/** Says which artifacts are on a controller alone, and so would be lost with their execution. */
@Injectable()
export class UnstoredArtifacts {
  constructor(
    private readonly database: Database,
    private readonly fleet: FleetService,
    private readonly versions: JobVersionsService,
    private readonly store: ArtifactStore,
    private readonly ledger: ArtifactTransfersRepository,
  ) {}

  /** The attempt of each that has one, by the execution's number. */
  async attemptsOf(executions: PastExecution[]): Promise<Map<number, AttemptWithArtifacts>> {
    const buildIds = executions.flatMap(({ marker }) => buildIdIn(marker) ?? []);
    const attempts = await this.database.rows<AttemptWithArtifacts>(`${SELECT_TRACED} WHERE a.buildId IN (?)`, [
      [0, ...buildIds],
    ]);
    const byMarker = new Map(attempts.map((attempt) => [attempt.marker, attempt]));
    return new Map(
      executions.flatMap((execution) => {
        const attempt = byMarker.get(execution.marker ?? '');
        return attempt && isOf(attempt, execution) ? [[execution.number, attempt]] : [];
      }),
    );
  }

  /** The store is asked for each file: that it was copied once doesn't say that it is still there. */
  async existIn(execution: PastExecution, attempt: AttemptWithArtifacts | undefined): Promise<boolean> {
    if (attempt?.copyStatus === 'discarded') return false;
    if (execution.hasNestedArtifacts) return true;
    if (!execution.hasArtifacts) return false;
    if (attempt?.copyStatus !== 'copied') return true;
    const files = await this.ledger.filesOf(attempt.id);
    try {
      for (const { path, size } of files) if (!(await this.store.has(attempt, path, size ?? 0))) return true;
    } catch (error) {
      if (error instanceof StoreUnavailable) return true;
      throw error;
    }
    return files.length === 0;
  }

  /** The builds' attempts whose artifacts would be lost with the controller. If it can't be asked, all that may have any. */
  async onController(controller: Controller): Promise<AttemptWithArtifacts[]> {
    const candidates = await this.database.rows<AttemptWithArtifacts>(
      `${SELECT_TRACED} LEFT JOIN artifact_lists l ON l.attemptId = a.id
       WHERE a.controllerId = ? AND a.number = b.attempt AND a.executionNumber IS NOT NULL AND a.status IN (?)
         AND (c.status IN (?) OR (c.status IS NULL AND l.attemptId IS NOT NULL) OR a.versionId IN (?)) ORDER BY a.buildId`,
      [
        controller.id,
        BUILD_RESULTS,
        ['pending', 'partial', 'failed'],
        [0, ...(await this.nestingVersionsOn(controller))],
      ],
    );
    if (controller.state === 'down') return candidates;
    const remaining = new Set<number>();
    try {
      for (const [job, attempts] of groupBy(candidates, (attempt) => attempt.job)) {
        const executions = await this.fleet.client(controller).history.executions(job);
        const byMarker = new Map(executions.map((execution) => [execution.marker, execution]));
        for (const attempt of attempts) {
          const execution = byMarker.get(attempt.marker);
          if (execution && (await this.existIn(execution, attempt))) remaining.add(attempt.id);
        }
      }
    } catch (error) {
      if (error instanceof JenkinsError) return candidates;
      throw error;
    }
    return candidates.filter(({ id }) => remaining.has(id));
  }

  /** Those of matrix and Maven jobs, whose builds don't list all their artifacts. */
  private async nestingVersionsOn({ id }: Controller): Promise<number[]> {
    const used = await this.database.rows<{ versionId: number }>(
      'SELECT DISTINCT versionId FROM attempts WHERE controllerId = ?',
      [id],
    );
    const nesting: number[] = [];
    for (const { versionId } of used)
      if (['matrix', 'maven'].includes((await this.versions.get(versionId)).facts.kind)) nesting.push(versionId);
    return nesting;
  }
}
