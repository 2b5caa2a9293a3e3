import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ArtifactListsService } from '../../builds/artifacts/artifact-lists.service';
import { TransferRequests } from '../../builds/artifacts/transfer/transfer-requests';
import { BuildRecordsService } from '../../builds/history/build-records.service';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildLifecycle, type ExecutionUpdate } from '../../builds/lifecycle/build-lifecycle';
import { BackoffsService } from '../../fleet/controllers/backoffs.service';
import type { Execution } from '../../jenkins/client/execution-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Log } from '../../platform/logging/log';
import { Background } from '../../platform/loops/background';
import { touchesHistory } from '../history/history-entry';
import { HistoryRecorder } from '../history/history-recorder';
import { AttemptLogArchiver } from './attempt-log-archiver';
import type { AttemptStep } from './attempt-reconciler';
import { CommitTracker } from './commit-tracker';
import { certainResult, endingOfExecution, type FinishedExecution } from './execution-outcome';
import { ImplicitLibraryCheck } from './implicit-library-check';
import { JobSync } from './job-sync';
import { RunParameterRecorder } from './run-parameter-recorder';

/** After this many failures to read the end of its log or its details, an attempt is closed without them. */
const LOG_TRIES = 5;
/** If closing takes longer, the result is stored first, so that it is known even if the controller is lost. */
const STORE_RESULT_AFTER_MS = 500;
/** Whoever sees a build's end should find its artifacts, so the end waits this long for their list. */
const ARTIFACT_LIST_TIMEOUT_MS = 2000;

/** A run that begins while the hook is replaced or unloaded gets another number, and with it a wrong BUILD_NUMBER and history. */
const whyMisnumbered = ({ announcedNumber, controller }: Attempt, number: number) =>
  announcedNumber === null || announcedNumber === number
    ? null
    : `the hook on ${controller} was away as the build began, so it ran as #${number} and without its history. Build it again`;

/** Closes an attempt whose execution has finished, once its log is archived. */
@Injectable()
export class AttemptFinisher {
  constructor(
    private readonly lifecycle: BuildLifecycle,
    private readonly versions: JobVersionsService,
    private readonly implicitLibraries: ImplicitLibraryCheck,
    private readonly jobSync: JobSync,
    private readonly logs: AttemptLogArchiver,
    private readonly commits: CommitTracker,
    private readonly runParameters: RunParameterRecorder,
    private readonly recorder: HistoryRecorder,
    private readonly records: BuildRecordsService,
    private readonly artifactLists: ArtifactListsService,
    private readonly transfers: TransferRequests,
    private readonly jobStats: JobStatsService,
    private readonly backoffs: BackoffsService,
    private readonly background: Background,
    private readonly log: Log,
  ) {}

  /** Returns whether the attempt was closed. */
  async finish(
    { term, poll, attempt, state }: AttemptStep,
    execution: Execution & FinishedExecution,
    start: Pick<ExecutionUpdate, 'startedAt'>,
  ): Promise<boolean> {
    const { client, controller } = poll;
    const ref = { job: attempt.job, number: execution.number };
    const version = await this.versions.get(attempt.versionId);
    const { facts, policy } = version;
    const pipeline = facts.kind === 'pipeline';
    const circumstances = { pipeline, restarted: execution.session !== attempt.session };
    const { columns, mismatch } = await this.commits.read(attempt, state, execution.checkouts);
    const update = { executionNumber: execution.number, ...start, ...columns };
    const failure =
      attempt.failure ??
      whyMisnumbered(attempt, execution.number) ??
      (await this.implicitLibraries.failureOf(poll, version, ref, execution.checkouts));
    const outcome = failure ? null : certainResult(execution, circumstances);
    const listed = this.artifactLists.record(client, attempt, execution.number);
    const requestTransfer = policy.copyArtifacts ? this.transfers.prepare(attempt, listed) : undefined;
    const reading = touchesHistory(facts) ? this.recorder.read(client, attempt, execution.number) : undefined;
    // It is awaited later, if nothing fails before.
    reading?.catch(() => undefined);
    const storeResult = () =>
      term.step(attempt.buildId, async (tx) => {
        const isOpen = await this.lifecycle.updateAttempt(tx, attempt, { ...update, outcome });
        // If the controller is lost now, `LossSettler` closes the attempt with this result, and requests no transfer.
        if (isOpen && outcome) await requestTransfer?.(tx);
      });
    const slow = setTimeout(() => void this.background.run('storing a result', storeResult), STORE_RESULT_AFTER_MS);
    try {
      this.jobSync.noteRewriteOver(term, attempt);
      // Learn the script's parameters before reading the log: a value is masked there until it is known to be no password.
      const succeeded = execution.result === 'SUCCESS';
      const defaults = pipeline ? await this.jobSync.learnFromScript(term, client, attempt, succeeded) : {};
      await this.runParameters.record(term, client, attempt, execution, defaults);
      const archived = await this.logs.finish(term, client, state, ref).then(
        () => true,
        (error: unknown) => (error instanceof JenkinsError ? false : Promise.reject(error as Error)),
      );
      const details = await reading?.catch((error: unknown) =>
        error instanceof JenkinsError ? false : Promise.reject(error as Error),
      );
      if ((!archived || details === false) && ++state.logFailures < LOG_TRIES) {
        await storeResult();
        return false;
      }
      if (!archived) this.log.warn("the end of a build's log could not be read", { buildId: attempt.buildId });
      const logTail = archived && pipeline && !succeeded ? await this.logs.tail(attempt) : null;
      const ending = endingOfExecution(execution, { ...circumstances, logTail }, attempt.controller);
      if (mismatch && ending.kind === 'result') ending.reason = mismatch;
      if (failure && ending.kind === 'result') Object.assign(ending, { asError: true, reason: failure });
      await this.backoffs.clearFailures(term, controller, attempt.versionId);
      await Promise.race([listed, delay(ARTIFACT_LIST_TIMEOUT_MS, undefined, { ref: false })]);
      return await term.step(attempt.buildId, async (tx) => {
        if (!(await this.lifecycle.closeAttempt(tx, attempt, ending, update))) return false;
        if (ending.kind !== 'result') return true;
        if (ending.result !== 'aborted') await this.jobStats.addDuration(tx, attempt.jobId, execution.durationMs);
        await this.jobStats.addWorkspace(tx, attempt, ref);
        if (reading) await this.records.add(tx, attempt, execution.result, details || null);
        await requestTransfer?.(tx);
        return true;
      });
    } catch (error) {
      // If finishing keeps failing, the build can still end with its true result.
      await storeResult().catch(() => undefined);
      throw error;
    } finally {
      clearTimeout(slow);
    }
  }
}
