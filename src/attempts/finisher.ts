import { setTimeout as delay } from 'node:timers/promises';
import type { OpenAttempt } from '../builds/rows';
import type { Execution } from '../jenkins/execution-calls';
import { JenkinsError } from '../jenkins/jenkins-error';
import type { Look } from '../monitor/observer';
import { AttemptCommit } from './attempt-commit';
import { AttemptLog } from './attempt-log';
import { Copies } from './copies';
import type { Duty } from './duty';
import { certainResult, endingOf, type Finished } from './outcome';
import { recordParameters } from './run-parameters';

const LOG_TRIES = 5;
/** If closing takes longer, the result is stored first, so that it outlives the controller. */
const SLOW_MS = 500;
/** Whoever sees a build's end should find its artifacts, so the end waits this long for their list. */
const LISTING_MS = 2000;

/** Closes one attempt whose execution has finished, once its log is archived. */
export class Finisher {
  private logFailures = 0;

  constructor(
    private readonly duty: Duty,
    private readonly copies: Copies,
    private readonly log: AttemptLog,
    private readonly commit: AttemptCommit,
  ) {}

  /** Returns whether the attempt was closed. */
  async finish(attempt: OpenAttempt, { client, controller }: Look, execution: Execution & Finished): Promise<boolean> {
    const { term, lifecycle, records, holds, versions, artifacts, artifactLists, background, log } = this.duty;
    const { facts, policy } = await versions.get(attempt.versionId);
    const pipeline = facts.kind === 'pipeline';
    const circumstances = { pipeline, restarted: execution.session !== attempt.session };
    const { columns, mismatch } = await this.commit.read(attempt, execution.checkouts);
    const sighting = { executionNumber: execution.number, ...columns };
    const outcome = certainResult(execution, circumstances);
    const listed = artifactLists.note(client, attempt, execution.number);
    const requestCopy = policy.copyArtifacts ? artifacts.prepare(attempt, listed) : undefined;
    const storeResult = () =>
      term.step(attempt.buildId, async (tx) => {
        // With a stored result, the loss of the controller closes the attempt too, and that doesn't come by here.
        if ((await lifecycle.note(tx, attempt, { ...sighting, outcome })) && outcome) await requestCopy?.(tx);
      });
    const slow = setTimeout(() => void background.run('storing a result', storeResult), SLOW_MS);
    try {
      this.copies.release(attempt);
      // Before the log is read, in which a value is hidden until the script has shown that it is no password.
      const defaults = pipeline ? await this.copies.tidy(client, attempt, execution.result === 'SUCCESS') : {};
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
      const ending = endingOf(execution, { ...circumstances, logTail }, attempt.controller);
      if (mismatch && ending.kind === 'result') ending.reason = mismatch;
      await holds.forgive(term, controller, attempt.versionId);
      await Promise.race([listed, delay(LISTING_MS, undefined, { ref: false })]);
      return await term.step(attempt.buildId, async (tx) => {
        if (!(await lifecycle.close(tx, attempt, ending, sighting))) return false;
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
