import { Injectable } from '@nestjs/common';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { Problem } from '../../../gateway/http/problem';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import { asideName } from '../../../jenkins/job-xml/copy/history-jobs';
import type { ExecutionRef } from '../../../jenkins/syntax/job-name';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { AttemptsRepository } from '../../lifecycle/attempts.repository';
import { BuildsRepository } from '../../lifecycle/builds.repository';

/** An attempt that has an execution. */
export type ExecutedAttempt = Attempt & { executionNumber: number };
type Work<T> = (client: JenkinsClient, ref: ExecutionRef, confirm: () => Promise<void>) => Promise<T>;

const hasExecution = (attempt?: Attempt | null): attempt is ExecutedAttempt => Boolean(attempt?.executionNumber);

/** Reaches a build's execution on whichever controller ran it. */
@Injectable()
export class ExecutionAccess {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly fleet: FleetService,
  ) {}

  /** The build's latest attempt, or null if that has no execution. */
  async latestAttempt(tenant: string, buildId: number): Promise<ExecutedAttempt | null> {
    await this.builds.findOrFail(buildId, tenant);
    const attempt = (await this.attempts.ofBuild(buildId)).at(-1);
    return hasExecution(attempt) && attempt.status !== 'lost' ? attempt : null;
  }

  /** Null if the attempt is gone, or has no execution. */
  async attemptById(id: number): Promise<ExecutedAttempt | null> {
    const attempt = await this.attempts.findById(id);
    return hasExecution(attempt) ? attempt : null;
  }

  /** Runs `work` on the execution of the build's latest attempt. Gives null if that has none. */
  async withLatestExecution<T>(tenant: string, buildId: number, work: Work<T>): Promise<T | null> {
    const attempt = await this.latestAttempt(tenant, buildId);
    return attempt && this.withExecution(attempt, work);
  }

  /**
   * Runs `work` on the attempt's execution. Throws a `Problem` if the execution can't be reached: 410 if that is for
   * good. Long work calls `confirm` to check that the execution is still the attempt's.
   */
  async withExecution<T>(attempt: ExecutedAttempt, work: Work<T>): Promise<T> {
    const { buildId } = attempt;
    const gone = (why: string) =>
      new Problem(410, 'execution_gone', `Build ${buildId} ran on "${attempt.controller}", which ${why}.`);
    const unavailable = (why: string | null) =>
      new Problem(
        503,
        'controller_away',
        `Build ${buildId} ran on "${attempt.controller}", which can't be asked now (${why}).`,
      ).retryAfter(5);

    const controller = await this.fleet.get(attempt.controllerId);
    if (!controller) throw gone('has left the fleet');
    if (controller.state === 'down') throw unavailable(controller.problem);
    const client = this.fleet.client(controller);
    const ref = { job: attempt.job, number: attempt.executionNumber };
    // The number may since have gone to another execution, perhaps another tenant's.
    const isIn = async (job: string) => (await client.executions.get({ ...ref, job }))?.marker === attempt.marker;
    // An execution is set aside before its attempt says so.
    const aside = asideName(attempt.job, attempt.jobId);
    const confirm = async () => {
      if (!(await isIn(ref.job)))
        throw (await isIn(aside)) ? unavailable('it is being moved') : gone('no longer keeps it');
    };
    try {
      if (!(await isIn(ref.job))) {
        ref.job = aside;
        await confirm();
      }
      return await work(client, ref, confirm);
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      if (error.status >= 400 && error.status < 500)
        throw new Problem(409, 'controller_refused', `"${attempt.controller}" refused: ${error.message}.`);
      throw unavailable(error.message);
    }
  }
}
