import { Injectable } from '@nestjs/common';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { PastExecution } from '../../jenkins/client/history-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { buildIdIn } from '../../jenkins/syntax/marker';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { groupBy } from '../../platform/util/group-by';
import { ArtifactsQueries, type AttemptWithArtifacts } from './artifacts.queries';
import { ArtifactTransfersRepository } from './records/artifact-transfers.repository';
import { ArtifactStore } from './store/artifact-store';
import { StoreUnavailable } from './store/store-backend';

const isAttemptOf = (attempt: AttemptWithArtifacts, { marker, number }: PastExecution) =>
  attempt.marker === marker && attempt.executionNumber === number;

/** Says which artifacts are on a controller alone, and so would be lost with their execution. */
@Injectable()
export class UnstoredArtifacts {
  constructor(
    private readonly queries: ArtifactsQueries,
    private readonly fleet: FleetService,
    private readonly versions: JobVersionsService,
    private readonly store: ArtifactStore,
    private readonly transfers: ArtifactTransfersRepository,
  ) {}

  /** The attempts that the executions belong to, by the execution's number. */
  async attemptsOf(executions: PastExecution[]): Promise<Map<number, AttemptWithArtifacts>> {
    const buildIds = executions.flatMap(({ marker }) => buildIdIn(marker) ?? []);
    const attempts = await this.queries.attemptsOf(buildIds);
    const byMarker = new Map(attempts.map((attempt) => [attempt.marker, attempt]));
    return new Map(
      executions.flatMap((execution) => {
        const attempt = byMarker.get(execution.marker ?? '');
        return attempt && isAttemptOf(attempt, execution) ? [[execution.number, attempt]] : [];
      }),
    );
  }

  /**
   * Whether the execution has artifacts that the store lacks. The store is asked for each file, as it may have lost
   * one.
   */
  async existIn(execution: PastExecution, attempt: AttemptWithArtifacts | undefined): Promise<boolean> {
    if (attempt?.copyStatus === 'discarded') return false;
    if (execution.hasNestedArtifacts) return true;
    if (!execution.hasArtifacts) return false;
    if (attempt?.copyStatus !== 'copied') return true;
    const files = await this.transfers.filesOf(attempt.id);
    try {
      for (const { path, size, link } of files)
        if (link === null && !(await this.store.has(attempt, path, size ?? 0))) return true;
    } catch (error) {
      if (error instanceof StoreUnavailable) return true;
      throw error;
    }
    return files.length === 0;
  }

  /**
   * The builds' attempts whose artifacts would be lost with the controller. If the controller can't be asked, all that
   * may have any.
   */
  async onController(controller: Controller): Promise<AttemptWithArtifacts[]> {
    const candidates = await this.queries.attemptsNotWhollyStored(
      controller.id,
      await this.nestingVersionsOn(controller),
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

  /** The versions of matrix and Maven jobs that ran on the controller. Their builds don't list all their artifacts. */
  private async nestingVersionsOn({ id }: Controller): Promise<number[]> {
    const nesting: number[] = [];
    for (const versionId of await this.queries.versionsRunOn(id))
      if (['matrix', 'maven'].includes((await this.versions.get(versionId)).facts.kind)) nesting.push(versionId);
    return nesting;
  }
}
