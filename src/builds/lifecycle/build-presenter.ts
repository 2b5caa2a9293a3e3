import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { executionPath } from '../../jenkins/syntax/job-name';
import type { BuildRequirements } from '../../jobs/node-fit';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { groupBy } from '../../platform/util/group-by';
import type { Attempt } from './attempt.entity';
import { AttemptsRepository } from './attempts.repository';
import { filesOf } from './build-files';
import type { BuildInput } from './build-input.entity';
import { BuildInputsRepository } from './build-inputs.repository';
import { showParameterValues } from './build-parameters.service';
import type { Build, BuildWithJob } from './build.entity';
import type { BuildDto, Waiting } from './builds.dto';
import { BuildsRepository } from './builds.repository';
import { showCause } from './cause';

function showAttempt(attempt: Attempt): BuildDto['attempts'][number] {
  const { number, controller, status, reason, job, executionNumber, repository } = attempt;
  return {
    number,
    controller,
    status,
    reason,
    placement: attempt.placement,
    warm: attempt.warm,
    locks: attempt.locks,
    execution: executionNumber
      ? { number: executionNumber, url: `${attempt.controllerUrl}${executionPath({ job, number: executionNumber })}/` }
      : null,
    commit: attempt.commitId,
    repository,
    createdAt: attempt.createdAt.toISOString(),
    startedAt: iso(attempt.startedAt),
    finishedAt: iso(attempt.finishedAt),
  };
}

const showAnswers = (inputs: BuildInput[]): BuildDto['answers'] =>
  inputs.flatMap(({ name, message, answer, answeredBy: by, answeredAt }) =>
    answer && by && answeredAt ? { input: name, message, answer, by, at: answeredAt.toISOString() } : [],
  );

/** Why the build waits, as far as its rows say. For a queued build, `scheduler/explain` knows more. */
function waitingOf({ status, reason }: Build, attempt: Attempt | undefined): Waiting | null {
  if (status === 'starting')
    return {
      reason: attempt?.waitsFor ?? 'starting',
      message: attempt?.reason ?? `it is being started on ${attempt?.controller}`,
    };
  if (status === 'running' && attempt?.reason)
    return {
      reason: attempt.unreadable ? 'fate_unknown' : (attempt.waitsFor ?? 'stop_refused'),
      message: attempt.reason,
    };
  if (status !== 'queued') return null;
  return reason ? { reason: 'requeued', message: reason } : { reason: 'next', message: 'it is waiting for its turn' };
}

/** Turns builds into what callers see, in answers and in webhooks alike. */
@Injectable()
export class BuildPresenter {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly inputs: BuildInputsRepository,
    private readonly versions: JobVersionsService,
  ) {}

  async show(sql: Sql, builds: BuildWithJob[]): Promise<BuildDto[]> {
    const tried = builds.filter(({ attempt }) => attempt > 0);
    const triedIds = tried.map(({ id }) => id);
    const pipelineIds: number[] = [];
    for (const build of tried) if (await this.mayHaveInputs(sql, build)) pipelineIds.push(build.id);
    const attempts = groupBy(await this.attempts.ofBuilds(sql, triedIds), ({ buildId }) => buildId);
    const inputs = groupBy(await this.inputs.answeredOf(sql, pipelineIds), ({ buildId }) => buildId);
    const views: BuildDto[] = [];
    for (const build of builds)
      views.push(await this.showOne(sql, build, attempts.get(build.id) ?? [], inputs.get(build.id) ?? []));
    return views;
  }

  async forWebhook(tx: Transaction, id: number): Promise<BuildDto | undefined> {
    const build = await this.builds.findInStep(tx, id);
    if (!build) return undefined;
    const attempts = await this.attempts.ofBuildInStep(tx, id);
    const inputs = (await this.mayHaveInputs(tx, build)) ? await this.inputs.answeredInStep(tx, id) : [];
    return this.showOne(tx, build, attempts, inputs);
  }

  private async mayHaveInputs(sql: Sql, { versionId }: BuildWithJob): Promise<boolean> {
    return (await this.versions.get(versionId, sql)).facts.kind === 'pipeline';
  }

  private async showOne(sql: Sql, build: BuildWithJob, attempts: Attempt[], inputs: BuildInput[]): Promise<BuildDto> {
    const {
      id,
      tenant,
      job,
      jobId,
      number,
      status,
      reason,
      priority,
      callbackUrl,
      requestedBy,
      submittedBy,
      requestId,
      rebuildOf,
    } = build;
    const version = await this.versions.get(build.versionId, sql);
    const {
      node: _amongParameters,
      resourceValues: _likewise,
      start: _ofItsStep,
      ...requires
    } = JSON.parse(build.requires) as BuildRequirements;
    return {
      id,
      tenant,
      job,
      jobId,
      jobVersion: version.number,
      number,
      status,
      waiting: waitingOf(build, attempts.at(-1)),
      reason,
      cancelRequested: build.stopReason !== null,
      priority,
      group: build.groupName,
      parameters: showParameterValues(build, version),
      files: filesOf(build),
      requires,
      callbackUrl,
      requestedBy,
      metadata: JSON.parse(build.metadata) as Record<string, unknown>,
      cause: showCause(build),
      submittedBy,
      requestId,
      rebuildOf,
      keepForever: build.keepForever,
      attempts: attempts.map(showAttempt),
      answers: showAnswers(inputs),
      createdAt: build.createdAt.toISOString(),
      startedAt: iso(build.startedAt),
      finishedAt: iso(build.finishedAt),
    };
  }
}
