import { Injectable } from '@nestjs/common';
import { ExecutionAccess } from '../../../builds/artifacts/records/execution-access';
import { BuildRecordsRepository } from '../../../builds/history/build-records.repository';
import type { Attempt } from '../../../builds/lifecycle/attempt.entity';
import { BuildParametersService, defaultsUsed } from '../../../builds/lifecycle/build-parameters.service';
import { BuildsRepository } from '../../../builds/lifecycle/builds.repository';
import { readCause } from '../../../builds/lifecycle/cause';
import { RESULT_OF } from '../../../builds/lifecycle/run-results';
import { isFinal } from '../../../builds/lifecycle/status';
import type { Job } from '../../../jobs/job.entity';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import type { Candidate, SourceBuilds } from './choose-build';
import { SourceBuildsQueries } from './source-builds.queries';
import { SourceFiles } from './source-files';

/** A selector has reached the builds of the Jenkins that the job was cut over from. */
export class BeforeCutOver extends Error {}

/** Reads what the selectors of `copyArtifacts` ask about a job's builds. */
@Injectable()
export class SourceBuildsReader {
  constructor(
    private readonly queries: SourceBuildsQueries,
    private readonly builds: BuildsRepository,
    private readonly records: BuildRecordsRepository,
    private readonly executions: ExecutionAccess,
    private readonly parameters: BuildParametersService,
    private readonly versions: JobVersionsService,
    private readonly sourceFiles: SourceFiles,
  ) {}

  /** The builds from before the job's cut-over are history, in the place of its trials, but their files stayed behind. */
  async of({ id: jobId, tenant }: Job): Promise<SourceBuilds> {
    const { queries } = this;
    const before = await this.records.ofSource(jobId);
    return {
      jobId,
      async *newestFirst(statuses) {
        yield* queries.newestFirst(jobId, statuses, before[0]?.lastTrialId ?? 0);
        if (before.some(({ result }) => statuses.some((status) => RESULT_OF[status] === result)))
          throw new BeforeCutOver();
      },
      withNumber: (number) =>
        before[0] && number <= before[0].number
          ? Promise.reject(new BeforeCutOver())
          : queries.withNumber(jobId, number),
      upstreamOf: (buildId) => this.upstreamOf(tenant, buildId),
      displayNameOf: async (build) => (await this.displayNameOf(tenant, build)) ?? `#${build.number}`,
      variablesOf: (build) => this.variablesOf(build),
      leftArtifacts: (build) => this.sourceFiles.leftAny(tenant, build),
    };
  }

  async withId(tenant: string, id: number): Promise<Candidate | undefined> {
    return (await this.queries.withIds(tenant, [id]))[0];
  }

  /** Whether an earlier attempt of its build started the build `belowId`, directly or not, and this one has yet to. */
  async isBehind(attempt: Pick<Attempt, 'id' | 'buildId'>, belowId: number): Promise<boolean> {
    const below = await this.builds.findBatched(belowId);
    const parentId = below && readCause(below).parent?.id;
    if (!parentId) return false;
    if (parentId !== attempt.buildId) return this.isBehind(attempt, parentId);
    return ((await this.queries.attemptWithChild(parentId, belowId)) ?? attempt.id) !== attempt.id;
  }

  private async upstreamOf(tenant: string, buildId: number): Promise<Candidate[]> {
    const build = await this.builds.findBatched(buildId);
    if (!build) return [];
    // As Jenkins' replays and rebuilds, it has the upstream builds of its original.
    if (build.rebuildOf) return this.upstreamOf(tenant, build.rebuildOf);
    const { upstream, parent } = readCause(build);
    const ids = [upstream, parent].flatMap((cause) => cause?.id ?? []);
    return this.queries.withIds(tenant, ids);
  }

  private async displayNameOf(tenant: string, { id, status }: Candidate): Promise<string | null | undefined> {
    if (isFinal(status)) return (await this.records.ofBuilds([id]))[0]?.displayName;
    return this.executions.withLatestExecution(tenant, id, ({ executions }, ref) => executions.displayName(ref));
  }

  private async variablesOf({ id }: Candidate): Promise<Map<string, string>> {
    const build = await this.builds.findBatched(id);
    if (!build) return new Map();
    const values = {
      BUILD_NUMBER: build.number,
      JOB_NAME: build.job,
      ...defaultsUsed(build, await this.versions.get(build.versionId)),
      ...this.parameters.submittedValues(build),
    };
    return new Map(Object.entries(values).map(([name, value]) => [name, String(value)]));
  }
}
