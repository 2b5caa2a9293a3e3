import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { type ExecutedAttempt, ExecutionAccess } from '../../../builds/artifacts/records/execution-access';
import { isFinal } from '../../../builds/lifecycle/status';
import { Problem } from '../../../gateway/http/problem';
import { parentFolderOf } from '../../../jenkins/syntax/job-name';
import type { Job } from '../../../jobs/job.entity';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { ThreadedModule } from '../../../platform/threads/threaded-module';
import { type Asker, StepFailure } from '../fleet-step';
import { NamedJobs } from '../named-jobs';
import { type Candidate, chooseBuild } from './choose-build';
import type { CopyArgs } from './copy-args';
import type * as worker from './place-files.worker';
import { BeforeCutOver, SourceBuildsReader } from './source-builds-reader';
import { SourceFiles } from './source-files';

const threads = new ThreadedModule<typeof worker>('intake/fleet-steps/copy-artifacts/place-files.worker');

/** The build that a step copies from. */
export interface Source {
  job: Job;
  number: number;
  attempt: ExecutedAttempt;
}

/** Null for a build without artifacts. */
export type Files = worker.Placement | null;

/** The end of the name of `COPYARTIFACT_BUILD_NUMBER_…`, unless the step gives one. */
export function variableSuffix(written: string, job: string, askingJob: string): string {
  const name = written.startsWith('/') ? job : posix.relative(`/${parentFolderOf(askingJob)}`, `/${job}`);
  return name.toUpperCase().replace(/[^A-Z]+/g, '_');
}

/** Works out which build a `copyArtifacts` step copies from, and which of its files. */
@Injectable()
export class CopyPlanner {
  constructor(
    private readonly namedJobs: NamedJobs,
    private readonly versions: JobVersionsService,
    private readonly builds: SourceBuildsReader,
    private readonly executions: ExecutionAccess,
    private readonly sourceFiles: SourceFiles,
  ) {}

  /** Any job of the tenant may be copied from, as whoever can save a job can download its tenant's artifacts. */
  async jobOf({ projectName }: CopyArgs, asker: Asker): Promise<Job> {
    const job = await this.namedJobs.find(projectName, asker);
    // A configuration or a module is named as if its project were a folder.
    const project = job ?? (await this.namedJobs.find(parentFolderOf(projectName), asker));
    const kind = project && (await this.versions.get(project.versionId)).facts.kind;
    if (kind === 'matrix' || kind === 'maven')
      throw new StepFailure(
        `copyArtifacts can't copy from ${projectName}: the fleet doesn't keep the artifacts of a ${kind} job's ` +
          `${kind === 'matrix' ? 'configurations' : 'modules'}. Archive them in a Pipeline or a freestyle job.`,
      );
    if (job) return job;
    throw new StepFailure(
      `Unable to find project for artifact copy: ${projectName}\n` +
        "This may be due to incorrect project name. The job must be on the fleet, in this job's tenant.",
    );
  }

  /** `chosenAttemptId` is an earlier leader's choice. A controller tells it, so it must be an attempt of the job. */
  async sourceOf(job: Job, args: CopyArgs, asker: Asker, chosenAttemptId?: number): Promise<Source | null> {
    if (chosenAttemptId === undefined) {
      const build = await this.choose(job, args, asker);
      return build ? { job, number: build.number, attempt: await this.attemptOf(job, build, asker) } : null;
    }
    const attempt = await this.executions.attemptById(chosenAttemptId);
    const build = attempt?.jobId === job.id && (await this.builds.withId(job.tenant, attempt.buildId));
    if (!build)
      throw new StepFailure(`The build of ${job.name} that copyArtifacts began to copy from is no longer kept.`);
    return { job, number: build.number, attempt };
  }

  async filesOf({ job, attempt }: Source, args: CopyArgs): Promise<Files> {
    const artifacts = await this.sourceFiles.list(attempt);
    if (artifacts.length === 0) return null;
    return threads.run(job.tenant, 'placeFiles', artifacts, args).catch((error: unknown) => {
      if (!(error instanceof InvalidInput)) throw error;
      throw new StepFailure(`The filter of copyArtifacts ${error.message}. Narrow it, or add excludes.`);
    });
  }

  /** A rerun that has not come as far as the step that led to the asker may have archived only a part. */
  private async attemptOf({ tenant }: Job, build: Candidate, asker: Asker): Promise<ExecutedAttempt> {
    const attempt = await this.sourceFiles.attemptOf(tenant, build);
    const isWhole = attempt.number === 1 || ['succeeded', 'unstable'].includes(build.status);
    if (isWhole || !(await this.builds.isBehind(attempt, asker.build.id))) return attempt;
    const detail = `Build ${build.id} had to run again, and has not come as far as it had when it led to this build.`;
    throw new Problem(isFinal(build.status) ? 410 : 503, 'no_execution', detail);
  }

  private async choose(job: Job, args: CopyArgs, { build }: Asker): Promise<Candidate | undefined> {
    try {
      return await chooseBuild(args, await this.builds.of(job), build.id);
    } catch (error) {
      if (!(error instanceof BeforeCutOver)) throw error;
      // Such a job is made to do without at its first build, and could otherwise never have a build to copy from.
      if (args.optional && job.id === build.jobId) return undefined;
      throw new StepFailure(
        `The build of ${job.name} that copyArtifacts asks for ran before that job's cut-over, if at all, ` +
          `and its artifacts stayed behind. Build ${job.name} on the fleet first.`,
      );
    }
  }
}
