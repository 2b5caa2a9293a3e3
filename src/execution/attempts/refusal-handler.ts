import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { couldRun, needsOfBuild } from '../../jobs/controller-fit';
import { JobCannotRunHere } from './job-sync';
import type { Duty } from './duty';

const USUAL_TRIES = 6;
const MOST_TRIES = 30;
/** A proxy's answers that are about the request itself, such as its size. */
const OF_THE_REQUEST = [400, 413, 414, 431];

/** `refusedBy` has a controller's id for each refusal. A build goes on while a controller that fits has not been tried. */
export const isLastRefusal = (refusedBy: number[], fitting: number[]): boolean =>
  refusedBy.length >= MOST_TRIES || (refusedBy.length >= USUAL_TRIES && fitting.every((id) => refusedBy.includes(id)));

/** Where the cause of a failed start lies, and how to tell of it. */
export function causeOfRefusal(error: JenkinsError | JobCannotRunHere): {
  fault: 'job' | 'either' | 'controller';
  reason: string;
} {
  if (error instanceof JobCannotRunHere) return { fault: 'job', reason: error.message };
  if (error.status === 409)
    return { fault: 'job', reason: 'someone disabled the job there. Enable it on the controller' };
  const reason = `starting the job there failed: ${error.message}`;
  const mayBeJob = error.fromJenkins ? error.status !== 503 : OF_THE_REQUEST.includes(error.status);
  return { fault: mayBeJob ? 'either' : 'controller', reason };
}

/** The ending of an attempt that provably never started. The controller is held back first, so the build goes elsewhere. */
export async function refusal(
  duty: Duty,
  attempt: Attempt,
  error: JenkinsError | JobCannotRunHere,
): Promise<AttemptEnding> {
  const { term, holds, builds, fleet, versions, monitor } = duty;
  const { fault, reason } = causeOfRefusal(error);
  monitor.pollSoon(attempt.controllerId);
  const unproven = fault === 'either' && !(await builds.hasSameBuildSucceeded(attempt));
  await holds.recordFailure(term, attempt.controllerId, attempt.versionId, unproven ? 'request' : fault, reason);
  const earlier = (await builds.attemptsOf(attempt.buildId)).filter(({ status }) => status === 'refused');
  const { tenant, requires } = await builds.findOrFail(attempt.buildId);
  const version = await versions.get(attempt.versionId);
  const subject = { job: { name: attempt.job, tenant }, version, needs: needsOfBuild(version, requires) };
  const fitting = (await fleet.all()).filter((it) => it.state !== 'down' && !it.drained && couldRun(it, subject));
  const last = isLastRefusal(
    [...earlier, attempt].map(({ controllerId }) => controllerId),
    fitting.map(({ id }) => id),
  );
  return { kind: 'refused', reason: `${attempt.controller} did not take it, as ${reason}`, last };
}
