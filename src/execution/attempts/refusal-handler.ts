import { Injectable } from '@nestjs/common';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { BackoffsService, type StartFault } from '../../fleet/controllers/backoffs.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { PollSchedule } from '../../health/poll-schedule';
import type { JenkinsError } from '../../jenkins/jenkins-error';
import { couldRun, needsOfBuild } from '../../jobs/controller-fit';
import { parameterLabelOf } from '../../jobs/node-fit';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Term } from '../../platform/leadership/term';
import { JobCannotRunHere } from './job-sync';

const USUAL_REFUSALS = 6;
const MAX_REFUSALS = 30;
/** A proxy's statuses that are about the request itself, such as its size. */
const BAD_REQUEST_STATUSES = [400, 413, 414, 431];

/** `refusedBy` has a controller's id for each refusal. A build goes on while a controller that fits has not been tried. */
export const isLastRefusal = (refusedBy: number[], fitting: number[]): boolean =>
  refusedBy.length >= MAX_REFUSALS ||
  (refusedBy.length >= USUAL_REFUSALS && fitting.every((id) => refusedBy.includes(id)));

/** Where the cause of a failed start lies, and the words for it. */
export function causeOfRefusal(error: JenkinsError | JobCannotRunHere): { fault: StartFault; reason: string } {
  if (error instanceof JobCannotRunHere) return { fault: 'job', reason: error.message };
  if (error.status === 409)
    return { fault: 'job', reason: 'someone disabled the job there. Enable it on the controller' };
  const reason = `starting the job there failed: ${error.message}`;
  const mayBeJob = error.fromJenkins ? error.status !== 503 : BAD_REQUEST_STATUSES.includes(error.status);
  return { fault: mayBeJob ? 'either' : 'controller', reason };
}

/** Decides what follows when an attempt provably never started on its controller. */
@Injectable()
export class RefusalHandler {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly versions: JobVersionsService,
    private readonly fleet: FleetService,
    private readonly backoffs: BackoffsService,
    private readonly polls: PollSchedule,
  ) {}

  /** Stores a backoff, so that the build goes elsewhere, and returns the ending with which the caller closes the attempt. */
  async recordRefusal(term: Term, attempt: Attempt, error: JenkinsError | JobCannotRunHere): Promise<AttemptEnding> {
    const { fault, reason } = causeOfRefusal(error);
    this.polls.pollSoon(attempt.controllerId);
    const hasNeverWorked = fault === 'either' && !(await this.attempts.hasSameBuildSucceeded(attempt));
    const permission = error instanceof JobCannotRunHere ? undefined : error.missingPermission;
    await this.backoffs.recordFailure(term, attempt, hasNeverWorked ? 'request' : fault, reason, permission);
    const earlier = (await this.attempts.ofBuild(attempt.buildId)).filter(({ status }) => status === 'refused');
    const { tenant, requires } = await this.builds.findOrFail(attempt.buildId);
    const version = await this.versions.get(attempt.versionId);
    const subject = {
      job: { name: attempt.job, tenant },
      version,
      needs: needsOfBuild(version, requires),
      parameterLabel: parameterLabelOf(version, requires),
    };
    const fitting = (await this.fleet.all()).filter(
      (it) => it.state !== 'down' && !it.drained && couldRun(it, subject),
    );
    const last = isLastRefusal(
      [...earlier, attempt].map(({ controllerId }) => controllerId),
      fitting.map(({ id }) => id),
    );
    return { kind: 'refused', reason: `${attempt.controller} did not take it, as ${reason}`, last };
  }
}
