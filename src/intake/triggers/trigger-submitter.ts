import { Injectable } from '@nestjs/common';
import { type Cause, describeCause } from '../../builds/lifecycle/cause';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import type { Job } from '../../jobs/job.entity';
import { noteProblem } from '../../jobs/trigger-index/trigger-index';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { Log } from '../../platform/logging/log';
import { buildsReceivedPayload } from '../../queue/lane';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import type { Submission } from '../submission/submission';
import { type AcceptedBuild, SubmissionWriter } from '../submission/submission-writer';

/** How many builds one transaction makes, which keeps it short. */
export const FIRINGS_PER_TRANSACTION = 100;

export interface TriggerFiring {
  jobId: number;
  /** The same whenever this is fired again, which makes it one build. */
  key: string;
  cause: Cause;
  /** When it happened. That must be after the job's triggers were switched on. */
  at: Date;
  /** When the first of the events that led to it happened. A push has none, as it comes from outside. */
  originAt?: Date;
  requestId?: string;
}

/** A text says why the job doesn't take triggers. */
export type FiringOutcome = AcceptedBuild | Problem | string;

type Standing = Pick<Job, 'id' | 'tenant' | 'name' | 'triggersSince' | 'deletedAt'> &
  Record<'disabled' | 'tenantDisabled', number>;

function objection({ deletedAt, triggersSince, disabled, tenantDisabled }: Standing, at: Date): string | null {
  if (deletedAt) return 'it was deleted';
  if (!triggersSince || triggersSince > at) return 'its triggers are off';
  if (disabled) return 'it is disabled';
  return tenantDisabled ? 'its tenant is disabled' : null;
}

function submissionOf(
  { tenant, name }: Standing,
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

/** Makes the builds of triggers, with their jobs' default parameters and under the limits of any other. */
@Injectable()
export class TriggerSubmitter {
  constructor(
    private readonly submissionWriter: SubmissionWriter,
    private readonly events: EventCenter,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns what became of each. */
  async submit(tx: Transaction, config: SchedulingConfig, firings: TriggerFiring[]): Promise<FiringOutcome[]> {
    if (firings.length === 0) return [];
    // Edits of jobs wait for this, so none is renamed meanwhile, and none fires once its triggers are off.
    const [latest] = await tx.rows<{ restoredAt: Date | null }>(
      'SELECT id, (SELECT MAX(noticedAt) FROM restores WHERE NOT falseAlarm) AS restoredAt FROM installation LOCK IN SHARE MODE',
    );
    const rows = await tx.rows<Standing>(
      'SELECT j.*, t.disabled AS tenantDisabled FROM jobs j JOIN tenants t ON t.name = j.tenant WHERE j.id IN (?)',
      [firings.map(({ jobId }) => jobId)],
    );
    const jobs = new Map(rows.map((job) => [job.id, job]));
    const judged = firings.map((firing) => {
      const job = jobs.get(firing.jobId) as Standing;
      return objection(job, firing.at) ?? submissionOf(job, firing, latest?.restoredAt ?? null);
    });
    const submissions = judged.filter((each) => typeof each !== 'string');
    const outcomes = submissions.length > 0 ? await this.submissionWriter.store(tx, config, submissions, true) : [];
    const fired = judged.map((each) =>
      typeof each === 'string' ? each : (outcomes[submissions.indexOf(each)] as FiringOutcome),
    );
    await this.record(tx, firings, fired);
    return fired;
  }

  private async record(tx: Transaction, firings: TriggerFiring[], fired: FiringOutcome[]): Promise<void> {
    const builds = fired.flatMap((each) => (isAccepted(each) && !each.replayed ? each.build : []));
    if (builds.length > 0) {
      await tx.execute("DELETE FROM trigger_problems WHERE jobId IN (?) AND kind = 'refused'", [
        builds.map(({ jobId }) => jobId),
      ]);
    }
    for (const [index, { jobId, cause }] of firings.entries()) {
      const problem = fired[index];
      if (!(problem instanceof Problem)) continue;
      const message = `No build was accepted for "${describeCause(cause)?.message}": ${problem.message}`;
      await noteProblem(tx, jobId, 'refused', { message, at: this.clock.now() });
      tx.afterCommit(() => this.log.warn("a trigger's build was refused", { jobId, cause: problem.message }));
    }
    tx.afterCommit(() => {
      for (const { tenant } of builds) this.events.record('did.accept', { tenant });
      if (builds.length > 0) this.events.emit('build.received', buildsReceivedPayload(builds));
    });
  }
}

export const isAccepted = (fired: FiringOutcome | undefined): fired is AcceptedBuild =>
  typeof fired === 'object' && 'build' in fired;
