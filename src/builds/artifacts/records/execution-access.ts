import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../../lifecycle/builds.repository';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { Problem } from '../../../gateway/http/problem';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../../jenkins/syntax/job-name';

/** An attempt that has an execution. */
export type ExecutedAttempt = Attempt & { executionNumber: number };
type Work<T> = (client: JenkinsClient, ref: ExecutionRef, confirm: () => Promise<void>) => Promise<T>;

/** Lets a caller reach what a build left on its controller, without knowing which that is. */
@Injectable()
export class ExecutionAccess {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly fleet: FleetService,
  ) {}

  /** The build's latest attempt, or null if that has no execution. */
  async latestAttempt(tenant: string, buildId: number): Promise<ExecutedAttempt | null> {
    await this.builds.findOrFail(buildId, tenant);
    const attempt = (await this.builds.attemptsOf(buildId)).at(-1);
    if (!attempt?.executionNumber || attempt.status === 'lost') return null;
    return { ...attempt, executionNumber: attempt.executionNumber };
  }

  /** Runs `work` on the execution of the build's latest attempt. Gives null if that has none. */
  async withLatestExecution<T>(tenant: string, buildId: number, work: Work<T>): Promise<T | null> {
    const attempt = await this.latestAttempt(tenant, buildId);
    return attempt && this.withExecution(attempt, work);
  }

  /**
   * Runs `work` on the attempt's execution. Whatever stands in the way is a `Problem`: 410 if it is for good.
   * Work that goes on for long calls `confirm` to know that the execution is still the attempt's.
   */
  async withExecution<T>(attempt: ExecutedAttempt, work: Work<T>): Promise<T> {
    const { buildId } = attempt;
    const gone = (why: string) =>
      new Problem(410, 'execution_gone', `Build ${buildId} ran on "${attempt.controller}", which ${why}.`);
    const away = (why: string | null) =>
      new Problem(
        503,
        'controller_away',
        `Build ${buildId} ran on "${attempt.controller}", which can't be asked now (${why}).`,
      ).retryAfter(5);

    const controller = await this.fleet.get(attempt.controllerId);
    if (!controller) throw gone('has left the fleet');
    if (controller.state === 'down') throw away(controller.problem);
    const client = this.fleet.client(controller);
    const ref = { job: attempt.job, number: attempt.executionNumber };
    // The number may since have gone to another execution, perhaps another tenant's.
    const confirm = async () => {
      if ((await client.executions.get(ref))?.marker !== attempt.marker) throw gone('no longer keeps it');
    };
    try {
      await confirm();
      return await work(client, ref, confirm);
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      if (error.status >= 400 && error.status < 500)
        throw new Problem(409, 'controller_refused', `"${attempt.controller}" refused: ${error.message}.`);
      throw away(error.message);
    }
  }
}
