import { Injectable } from '@nestjs/common';
import type { PollResult } from '../../health/poll-observer';
import { executionKey, type ExecutionRef } from '../../jenkins/syntax/job-name';
import { TriggerIndex } from '../../jobs/trigger-index/trigger-index';
import type { Term } from '../../platform/leadership/term';
import { BestEffort } from './best-effort';
import { JobSync } from './job-sync';
import type { ForeignExecution, TrackedController } from './reconciler-state';

const FIRST_CHECK_MS = 2000;
/** Each watched execution costs a statement, and timers don't start more than this at once. */
const MAX_WATCHED = 500;

/**
 * Watches the executions that belong to no open attempt. If a person or a timer starts one of our copies, its Jenkinsfile
 * puts the job's timer back. Left alone, the controller would then fire every tick beside the scheduler.
 */
@Injectable()
export class ForeignExecutionWatcher {
  constructor(
    private readonly triggerIndex: TriggerIndex,
    private readonly jobSync: JobSync,
    private readonly bestEffort: BestEffort,
  ) {}

  /** As for our own builds, the copy's triggers are removed at doubling ages of the execution, and at its end. */
  observe(term: Term, poll: PollResult, state: TrackedController, running: ExecutionRef[]): void {
    const now = performance.now();
    const known = state.foreignExecutions;
    const watched = (state.foreignExecutions = new Map<string, ForeignExecution>());
    for (const ref of running.slice(0, MAX_WATCHED)) {
      const key = executionKey(ref);
      watched.set(key, known.get(key) ?? { ref, seenAt: now, checkAtMs: FIRST_CHECK_MS, harmless: false });
    }
    for (const [key, execution] of known) {
      const ageMs = now - execution.seenAt;
      if (execution.harmless || (ageMs < execution.checkAtMs && watched.has(key))) continue;
      execution.checkAtMs = ageMs * 2;
      void this.bestEffort.run('disarming a copy', () => this.removeTriggers(term, poll, execution), execution.ref);
    }
  }

  private async removeTriggers(
    term: Term,
    { client, controller }: PollResult,
    execution: ForeignExecution,
  ): Promise<void> {
    const { job } = execution.ref;
    const jobId = await this.triggerIndex.idIfScriptMayDeclareTriggers(job);
    execution.harmless =
      !jobId || !(await this.jobSync.removeTriggers(term, client, { controllerId: controller.id, job, jobId }));
  }
}
