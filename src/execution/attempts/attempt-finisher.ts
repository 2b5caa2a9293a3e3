import { setTimeout as delay } from 'node:timers/promises';
import type { OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import type { Execution } from '../../jenkins/client/execution-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { PollResult } from '../../health/poll-observer';
import { CommitTracker } from './commit-tracker';
import { AttemptLogArchiver } from './attempt-log-archiver';
import { JobSync } from './job-sync';
import type { Duty } from './duty';
import { certainResult, endingOfExecution, type FinishedExecution } from './execution-outcome';
import { recordParameters } from './run-parameter-recorder';

const LOG_TRIES = 5;
/** If closing takes longer, the result is stored first, so that it outlives the controller. */
const SLOW_MS = 500;
/** Whoever sees a build's end should find its artifacts, so the end waits this long for their list. */
const LISTING_MS = 2000;

/** Closes one attempt whose execution has finished, once its log is archived. */
export class AttemptFinisher {
  private logFailures = 0;

  constructor(
    private readonly duty: Duty,
    private readonly jobSync: JobSync,
    private readonly log: AttemptLogArchiver,
    private readonly commit: CommitTracker,
  ) {}

  /** Returns whether the attempt was closed. */
  async finish(
    attempt: OpenAttempt,
    { client, controller }: PollResult,
    execution: Execution & FinishedExecution,
  ): Promise<boolean> {
    const { term, lifecycle, records, holds, versions, artifacts, artifactLists, background, log } = this.duty;
    const { facts, policy } = await versions.get(attempt.versionId);
    const pipeline = facts.kind === 'pipeline';
    const circumstances = { pipeline, restarted: execution.session !== attempt.session };
    const { columns, mismatch } = await this.commit.read(attempt, execution.checkouts);
    const sighting = { executionNumber: execution.number, ...columns };
    const outcome = certainResult(execution, circumstances);
    const listed = artifactLists.record(client, attempt, execution.number);
    const requestCopy = policy.copyArtifacts ? artifacts.prepare(attempt, listed) : undefined;
    const storeResult = () =>
      term.step(attempt.buildId, async (tx) => {
        // With a stored result, the loss of the controller closes the attempt too, and that doesn't come by here.
        if ((await lifecycle.updateAttempt(tx, attempt, { ...sighting, outcome })) && outcome) await requestCopy?.(tx);
      });
    const slow = setTimeout(() => void background.run('storing a result', storeResult), SLOW_MS);
    try {
      this.jobSync.noteRewriteOver(attempt);
      // Before the log is read, in which a value is hidden until the script has shown that it is no password.
      const defaults = pipeline
        ? await this.jobSync.learnFromScript(client, attempt, execution.result === 'SUCCESS')
        : {};
      await recordParameters(this.duty, client, attempt, execution, defaults);
      const archived = await this.log.finish(client, { job: attempt.job, number: execution.number }).then(
        () => true,
        (error: unknown) => (error instanceof JenkinsError ? false : Promise.reject(error as Error)),
      );
      if (!archived && ++this.logFailures < LOG_TRIES) {
        await storeResult();
        return false;
      }
      if (!archived) log.warn("the end of a build's log could not be read", { buildId: attempt.buildId });
      const logTail = archived && pipeline && execution.result !== 'SUCCESS' ? await this.log.tail() : null;
      const ending = endingOfExecution(execution, { ...circumstances, logTail }, attempt.controller);
      if (mismatch && ending.kind === 'result') ending.reason = mismatch;
      await holds.clearFailures(term, controller, attempt.versionId);
      await Promise.race([listed, delay(LISTING_MS, undefined, { ref: false })]);
      return await term.step(attempt.buildId, async (tx) => {
        if (!(await lifecycle.closeAttempt(tx, attempt, ending, sighting))) return false;
        if (ending.kind !== 'result') return true;
        if (ending.result !== 'aborted') await records.addDuration(tx, attempt.jobId, execution.durationMs);
        await records.addWorkspace(tx, attempt, { job: attempt.job, number: execution.number });
        await requestCopy?.(tx);
        return true;
      });
    } catch (error) {
      // If this keeps failing, the build can still end with its true result.
      await storeResult().catch(() => undefined);
      throw error;
    } finally {
      clearTimeout(slow);
    }
  }
}
