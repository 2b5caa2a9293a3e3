import { executionKey, type ExecutionRef } from '../../jenkins/syntax/job-name';
import type { PollResult } from '../../health/poll-observer';
import type { JobSync } from './job-sync';
import type { Duty } from './duty';
import { tryTo } from './best-effort';

const FIRST_LOOK_MS = 2000;
/** Each costs a statement. More than this at once are no timer's doing. */
const MOST_WATCHED = 500;

interface ForeignExecution {
  ref: ExecutionRef;
  seenAt: number;
  /** The age at which its job is next looked at. */
  lookAtMs: number;
  /** Its job is no copy that a script could arm. */
  harmless: boolean;
}

/**
 * Watches, on one controller, the executions of no open attempt. One that a person or a timer started from a copy runs
 * the Jenkinsfile, which arms the timer again: left alone, the controller would fire every tick beside the scheduler.
 */
export class ForeignExecutionWatcher {
  private watched = new Map<string, ForeignExecution>();

  constructor(
    private readonly duty: Duty,
    private readonly jobSync: JobSync,
  ) {}

  /** As with our own builds, the copy is disarmed at growing ages and at the end. */
  observe(look: PollResult, running: ExecutionRef[]): void {
    const now = performance.now();
    const known = this.watched;
    this.watched = new Map();
    for (const ref of running.slice(0, MOST_WATCHED)) {
      const key = executionKey(ref);
      this.watched.set(key, known.get(key) ?? { ref, seenAt: now, lookAtMs: FIRST_LOOK_MS, harmless: false });
    }
    for (const [key, outsider] of known) {
      const ageMs = now - outsider.seenAt;
      if (outsider.harmless || (ageMs < outsider.lookAtMs && this.watched.has(key))) continue;
      outsider.lookAtMs = ageMs * 2;
      void tryTo(this.duty, 'disarming a copy', () => this.disarm(look, outsider), outsider.ref);
    }
  }

  private async disarm({ client, controller }: PollResult, outsider: ForeignExecution): Promise<void> {
    const { job } = outsider.ref;
    const jobId = await this.duty.triggerIndex.idIfScriptMayDeclareTriggers(job);
    outsider.harmless =
      !jobId || !(await this.jobSync.removeTriggers(client, { controllerId: controller.id, job, jobId }));
  }
}
