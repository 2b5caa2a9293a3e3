import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';

/** A Pipeline that has only just begun may miss a `stop`. */
const SECOND_STOP_MS = 2000;

/** Stops one execution, escalating from `stop` to `term` and `kill`. A Pipeline may catch `stop` to clean up, so it gets `graceMs` for each step. */
export class ExecutionStopper {
  private since?: number;
  private stage = -1;

  constructor(private readonly graceMs: number) {}

  /** To be called whenever the execution is seen running. Returns whether a request was sent. */
  async stopOrEscalate(client: JenkinsClient, ref: ExecutionRef, justBegun: boolean): Promise<boolean> {
    this.since ??= performance.now();
    const elapsed = performance.now() - this.since;
    const periods = Math.floor(elapsed / this.graceMs);
    const stage = periods > 0 ? periods + 1 : Number(justBegun && elapsed >= SECOND_STOP_MS);
    if (stage <= this.stage) return false;
    await client.executions.stop(ref, 'stop');
    if (periods > 0) await client.executions.stop(ref, periods === 1 ? 'term' : 'kill');
    this.stage = stage;
    return true;
  }
}
