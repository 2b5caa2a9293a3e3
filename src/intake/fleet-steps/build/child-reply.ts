import { isRun, RESULT_OF } from '../../../builds/lifecycle/run-results';
import { isFinal } from '../../../builds/lifecycle/status';
import type { Reply } from '../fleet-step';
import type { ChildState } from './child-build.entity';
import type { FollowedChild } from './child-builds.queries';

// What a step is told of the build that it waits for, in the words of Jenkins' own step.

const STATES: ChildState[] = ['queued', 'started', 'ended'];

type Child = Pick<
  FollowedChild,
  'job' | 'number' | 'status' | 'startedAt' | 'reason' | 'until' | 'note' | 'childId' | 'request'
>;

export const stateOf = ({ status, startedAt }: Pick<Child, 'status' | 'startedAt'>): ChildState =>
  !status || isFinal(status) ? 'ended' : startedAt ? 'started' : 'queued';

/** Whether the step has got what it waited for. */
export const isWaitOver = (child: Child): boolean => STATES.indexOf(stateOf(child)) >= STATES.indexOf(child.until);

/** `told` is the state that the step knows. The lines of any state that it has missed come with the reply. */
export function replyAbout(child: Child, told: string | null): Reply {
  const { job, number, status, startedAt, reason, until, note, childId } = child;
  if (until === 'queued') return { state: 'queued', log: note ?? undefined };
  if (!status) return { state: 'failed', fail: `${job}: its build ${childId} was deleted` };
  const [state, name, result] = [stateOf(child), `${job.replaceAll('/', ' » ')} #${number}`, RESULT_OF[status]];
  const lines = [
    note,
    startedAt && child.request !== null && `Starting building: ${name}`,
    isRun({ status, startedAt }) &&
      until === 'ended' &&
      `Build ${name} completed: ${result}${reason ? ` (${reason})` : ''}`,
  ].slice(STATES.findIndex((it) => it === told) + 1, STATES.indexOf(state) + 1);
  const log = lines.filter(Boolean).join('\n') || undefined;
  if (state === 'ended' && !isRun({ status, startedAt }))
    return { state: 'failed', log, fail: `Build of ${job} was cancelled` };
  const message = `it waits for build ${childId} (${job} #${number}), which is ${status}`;
  const waiting = isWaitOver(child) ? undefined : { reason: 'awaiting_child', message };
  return { state, log, waiting, value: { job, number, result } };
}
