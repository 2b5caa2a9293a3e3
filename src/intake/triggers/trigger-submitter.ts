import { Injectable } from '@nestjs/common';
import { type Cause, describeCause } from '../../builds/lifecycle/cause';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import { TriggerIndexRepository } from '../../jobs/trigger-index/trigger-index.repository';
import { Clock } from '../../platform/database/clock';
import { shareConfigurationLock } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import { Log } from '../../platform/logging/log';
import { buildsReceivedPayload } from '../../queue/lane';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import type { Submission } from '../submission/submission';
import { type AcceptedBuild, SubmissionWriter } from '../submission/submission-writer';
import { type TriggeredJob, TriggersQueries } from './triggers.queries';

/** How many builds one transaction makes, which keeps it short. */
export const FIRINGS_PER_TRANSACTION = 100;

/** A tick, a push or an upstream result that should make one build of one job. */
export interface TriggerFiring {
  jobId: number;
  /** The same whenever the same event is fired again, so that it makes only one build. */
  key: string;
  cause: Cause;
  /** When the event happened. It counts only if the job's triggers were on by then. */
  at: Date;
  /** When the first event of the chain that led here happened. A push has no such time, as it comes from outside. */
  originAt?: Date;
  requestId?: string;
}

/** The build, or why it was refused, or as a text why the job takes no triggers. */
export type FiringOutcome = AcceptedBuild | Problem | string;

function objection({ deletedAt, triggersSince, disabled, tenantDisabled }: TriggeredJob, at: Date): string | null {
  if (deletedAt) return 'it was deleted';
  if (!triggersSince || triggersSince > at) return 'its triggers are off';
  if (disabled) return 'it is disabled';
  return tenantDisabled ? 'its tenant is disabled' : null;
}

function submissionOf(
  { tenant, name }: TriggeredJob,
  { key, cause, originAt, requestId = key }: TriggerFiring,
  restoredAt: Date | null,
): Submission {
  return {
    caller: { tenant, name: `trigger:${describeCause(cause)?.type}` },
    body: { job: name, parameters: {}, requires: {}, callbackUrl: null, requestedBy: null, metadata: {} },
    requestId,
    requestKey: key,
    requestDigest: key,
    rebuildOf: null,
    cause,
    originAt,
    mayRepeat: Boolean(originAt && restoredAt && originAt <= restoredAt),
  };
}

/** Submits the builds of triggers, with their jobs' default parameters and under the same limits as any other build. */
@Injectable()
export class TriggerSubmitter {
  constructor(
    private readonly writer: SubmissionWriter,
    private readonly queries: TriggersQueries,
    private readonly triggerIndex: TriggerIndexRepository,
    private readonly events: EventCenter,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns the outcome of each firing, in their order. */
  async submit(tx: Transaction, config: SchedulingConfig, firings: TriggerFiring[]): Promise<FiringOutcome[]> {
    if (firings.length === 0) return [];
    // Edits of jobs wait for this lock, so no job is renamed meanwhile, and no job fires once its triggers are off.
    const { restoredAt } = await shareConfigurationLock(tx);
    const rows = await this.queries.triggeredJobs(
      tx,
      firings.map(({ jobId }) => jobId),
    );
    const jobs = new Map(rows.map((job) => [job.id, job]));
    const judged = firings.map((firing) => {
      const job = jobs.get(firing.jobId) as TriggeredJob;
      return objection(job, firing.at) ?? submissionOf(job, firing, restoredAt);
    });
    const submissions = judged.filter((each) => typeof each !== 'string');
    const outcomes = submissions.length > 0 ? await this.writer.store(tx, config, submissions, true) : [];
    const fired = judged.map((each) =>
      typeof each === 'string' ? each : (outcomes[submissions.indexOf(each)] as FiringOutcome),
    );
    await this.record(tx, firings, fired);
    return fired;
  }

  private async record(tx: Transaction, firings: TriggerFiring[], fired: FiringOutcome[]): Promise<void> {
    const builds = fired.flatMap((each) => (isAccepted(each) && !each.replayed ? each.build : []));
    await this.triggerIndex.clearProblems(
      tx,
      builds.map(({ jobId }) => jobId),
      'refused',
    );
    for (const [index, { jobId, cause }] of firings.entries()) {
      const problem = fired[index];
      if (!(problem instanceof Problem)) continue;
      const message = `No build was accepted for "${describeCause(cause)?.message}": ${problem.message}`;
      await this.triggerIndex.saveProblem(tx, { jobId, kind: 'refused', message, at: this.clock.now() });
      tx.afterCommit(() => this.log.warn("a trigger's build was refused", { jobId, cause: problem.message }));
    }
    tx.afterCommit(() => {
      for (const { tenant } of builds) this.events.record('metric.accepted', { tenant });
      if (builds.length > 0) this.events.emit('build.received', buildsReceivedPayload(builds));
    });
  }
}

export const isAccepted = (fired: FiringOutcome | undefined): fired is AcceptedBuild =>
  typeof fired === 'object' && 'build' in fired;
