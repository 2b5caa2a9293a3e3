import { Injectable } from '@nestjs/common';
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { iso } from '../../gateway/http/fields';
import { executionPath } from '../../jenkins/syntax/job-name';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { groupBy } from '../../platform/util/group-by';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { type BuildInput, SELECT_ANSWERED_INPUTS } from './build-inputs.service';
import { showParameterValues } from './build-parameters.service';
import type { BuildDto, Waiting } from './builds.dto';
import { showCause } from './cause';
import { UNREADABLE } from './unknown-outcome';
import type { Attempt, Build } from './attempt.entity';

/** A build with its job as that stands now. */
export type BuildWithJob = Build & { job: string; jobDisabled: number };

export const SELECT_BUILDS =
  'SELECT b.*, j.name AS job, j.disabled AS jobDisabled FROM builds b JOIN jobs j ON j.id = b.jobId';
const SELECT_ATTEMPTS = 'SELECT * FROM attempts WHERE buildId IN (?) ORDER BY id';

function showAttempt(attempt: Attempt): BuildDto['attempts'][number] {
  const { number, controller, status, reason, job, executionNumber, repository } = attempt;
  return {
    number,
    controller,
    status,
    reason,
    placement: attempt.placement,
    warm: Boolean(attempt.warm),
    locks: Boolean(attempt.locks),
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

/** What the rows alone say. For a queued build the scheduler knows more. */
function waitingOf({ status, reason }: Build, attempt: Attempt | undefined): Waiting | null {
  if (status === 'starting')
    return { reason: 'starting', message: attempt?.reason ?? `it is being started on ${attempt?.controller}` };
  if (status === 'running' && attempt?.reason)
    return { reason: attempt.reason.startsWith(UNREADABLE) ? 'fate_unknown' : 'stop_refused', message: attempt.reason };
  if (status !== 'queued') return null;
  return reason ? { reason: 'requeued', message: reason } : { reason: 'next', message: 'it is waiting for its turn' };
}

/** Builds as callers see them, in answers and in webhooks alike. */
@Injectable()
export class BuildPresenter {
  constructor(private readonly versions: JobVersionsService) {}

  async show(sql: Sql, builds: BuildWithJob[]): Promise<BuildDto[]> {
    const rowsOf = async <Row extends { buildId: number }>(statement: string, some: BuildWithJob[]) =>
      groupBy(some.length > 0 ? await sql.rows<Row>(statement, [some.map(({ id }) => id)]) : [], (row) => row.buildId);
    const tried = builds.filter(({ attempt }) => attempt > 0);
    const asking: BuildWithJob[] = [];
    for (const build of tried) if (await this.mayHaveInputs(sql, build)) asking.push(build);
    const attempts = await rowsOf<Attempt>(SELECT_ATTEMPTS, tried);
    const inputs = await rowsOf<BuildInput>(SELECT_ANSWERED_INPUTS, asking);
    const views: BuildDto[] = [];
    for (const build of builds)
      views.push(await this.showOne(sql, build, attempts.get(build.id) ?? [], inputs.get(build.id) ?? []));
    return views;
  }

  async forWebhook(tx: Transaction, id: number): Promise<BuildDto | undefined> {
    const [build] = await tx.rowsFor<BuildWithJob>(`${SELECT_BUILDS} WHERE b.id IN (?)`, 'id', id);
    if (!build) return undefined;
    const attempts = await tx.rowsFor<Attempt>(SELECT_ATTEMPTS, 'buildId', id);
    const asks = await this.mayHaveInputs(tx, build);
    const inputs = asks ? await tx.rowsFor<BuildInput>(SELECT_ANSWERED_INPUTS, 'buildId', id) : [];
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
      requires: JSON.parse(build.requires) as Requirements,
      callbackUrl,
      requestedBy,
      metadata: JSON.parse(build.metadata) as Record<string, unknown>,
      cause: showCause(build),
      submittedBy,
      requestId,
      rebuildOf,
      keepForever: Boolean(build.keepForever),
      attempts: attempts.map(showAttempt),
      answers: showAnswers(inputs),
      createdAt: build.createdAt.toISOString(),
      startedAt: iso(build.startedAt),
      finishedAt: iso(build.finishedAt),
    };
  }
}
