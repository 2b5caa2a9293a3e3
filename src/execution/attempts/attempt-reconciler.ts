import { UNREADABLE } from '../../builds/lifecycle/unknown-outcome';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { ExecutionUpdate } from '../../builds/lifecycle/build-lifecycle';
import type { Attempt, OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import type { JenkinsQueueItem } from '../../jenkins/client/controller-calls';
import type { Execution } from '../../jenkins/client/execution-calls';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import type { JobVersion } from '../../jobs/job.entity';
import { hasRuntimeDefaults } from '../../jobs/parameters';
import type { PollResult } from '../../health/poll-observer';
import { CommitTracker } from './commit-tracker';
import { AttemptLogArchiver } from './attempt-log-archiver';
import { JobSync } from './job-sync';
import type { Duty } from './duty';
import { AttemptFinisher } from './attempt-finisher';
import { refusal } from './refusal-handler';
import { recordParameters } from './run-parameter-recorder';
import { findExecution } from './find-execution';
import { ExecutionStopper } from './execution-stopper';
import { tryTo } from './best-effort';

const SEARCH_MS = 1000;
const STUCK_MS = 60_000;
/** A shorter run of failed lookups is not worth telling. */
const UNREADABLE_MS = 2000;

export interface Step {
  /** The attempt's trigger may still be on its way. */
  starting: boolean;
  /** Called if the step goes on after it has found out what became of the execution. */
  accountedFor: () => void;
}

/** Follows one sent attempt to its end. Each step works from the stored row, so any leader can go on from it. */
export class AttemptReconciler {
  private readonly log: AttemptLogArchiver;
  private readonly commit: CommitTracker;
  private readonly stopper: ExecutionStopper;
  private readonly finisher: AttemptFinisher;
  private searchedAt = -Infinity;
  private unreadableSince?: number;
  /** The age at which the running execution is next looked at more closely. */
  private inspectAtMs = 2000;
  private stoppedEarly?: boolean;
  private stopRefused: string | null = null;

  constructor(
    private readonly duty: Duty,
    private readonly jobSync: JobSync,
    attempt: Attempt,
  ) {
    this.log = new AttemptLogArchiver(duty, attempt);
    this.commit = new CommitTracker(duty);
    this.finisher = new AttemptFinisher(duty, jobSync, this.log, this.commit);
    this.stopper = new ExecutionStopper(duty.settings.env.JSCHED_STOP_GRACE_MS);
  }

  /** Returns whether the attempt was closed. */
  async step(attempt: OpenAttempt, look: PollResult, { starting, accountedFor }: Step): Promise<boolean> {
    const { marker, executionNumber } = attempt;
    const { session, running, queue } = look.observation;
    const restarted = attempt.session !== session;
    const execution = running.find(
      (it) => it.marker === marker && (it.ref?.number === executionNumber || (!executionNumber && !restarted)),
    );
    const item = executionNumber || restarted ? undefined : queue.find((it) => it.marker === marker);
    if (execution?.ref) await this.running(attempt, look, { ...execution, number: execution.ref.number, session });
    else if (item) await this.queued(attempt, look, item);
    else if (!starting || attempt.queueId !== null) return this.search(attempt, look, restarted, accountedFor);
    return false;
  }

  private async search(
    attempt: OpenAttempt,
    look: PollResult,
    restarted: boolean,
    accountedFor: () => void,
  ): Promise<boolean> {
    const { term, holds, settings, versions, clock } = this.duty;
    const unanswered = attempt.queueId === null && attempt.executionNumber === null;
    const { policy } = await versions.get(attempt.versionId);
    const patienceMs = attempt.onLoss === 'never' ? policy.lossTimeout * 1000 : settings.env.JSCHED_TRIGGER_GRACE_MS;
    const overdue = clock.msSince(attempt.sentAt ?? attempt.createdAt) >= patienceMs;
    const conclusive = restarted || !unanswered || overdue;
    if (!conclusive && performance.now() - this.searchedAt < SEARCH_MS) return false;
    this.searchedAt = performance.now();

    const found = await findExecution(look.client, attempt, { restarted, thorough: conclusive }).catch(
      (error: unknown) => (error instanceof JenkinsError ? error : Promise.reject(error as Error)),
    );
    if (found instanceof JenkinsError) return this.unreadable(attempt, found, policy.lossTimeout);
    this.unreadableSince = undefined;
    if (found === 'cancelled') return this.cancelled(attempt);
    if (found && found !== 'leaving') {
      if (found.result) {
        accountedFor();
        return this.finisher.finish(attempt, look, { ...found, result: found.result });
      }
      await this.running(attempt, look, found);
      return false;
    }
    const replayed = !attempt.executionNumber && look.observation.queue.find(({ marker }) => marker === attempt.marker);
    if (replayed) await this.queued(attempt, look, replayed);
    if (replayed || !conclusive || (found === 'leaving' && !overdue)) return false;
    if (unanswered && !restarted) {
      // Its slot is about to be free, and must not go straight back to this build.
      await holds.recordFailure(
        term,
        attempt.controllerId,
        attempt.versionId,
        'job',
        'a trigger that was sent there never arrived',
      );
    }
    const what = unanswered ? 'never showed what became of its trigger' : 'no longer has its execution';
    return this.close(attempt, {
      kind: 'lost',
      reason: `${attempt.controller} ${restarted ? 'restarted and lost it' : what}`,
    });
  }

  /** The controller answers polls, so nothing else would ever free the slot. */
  private async unreadable(attempt: OpenAttempt, error: JenkinsError, lossTimeout: number): Promise<boolean> {
    this.unreadableSince ??= performance.now();
    const forMs = performance.now() - this.unreadableSince;
    const reason = `${UNREADABLE} on ${attempt.controller}: ${error.message}`;
    if (forMs >= lossTimeout * 1000) return this.close(attempt, { kind: 'lost', reason });
    if (forMs >= UNREADABLE_MS) await this.note(attempt, { reason });
    throw error;
  }

  private async queued(
    attempt: OpenAttempt,
    { client, controller, observation }: PollResult,
    item: JenkinsQueueItem,
  ): Promise<void> {
    const waitedMs = this.duty.clock.msSince(attempt.sentAt ?? attempt.createdAt);
    const takeBack = attempt.takenBack || controller.paused !== null || waitedMs >= STUCK_MS;
    const waiting = waitedMs < 2000 ? attempt.reason : `it waits in the queue of ${controller.name}: ${item.why}`;
    // Stored first, so that whoever finds the item cancelled knows that no person did it.
    await this.note(attempt, {
      queueId: item.id,
      session: observation.session,
      reason: takeBack ? "it is being taken back from Jenkins' own queue" : waiting,
      ...(takeBack && !attempt.takenBack && { takenBack: true }),
    });
    if (!takeBack && !attempt.stopReason && !attempt.moving) return;
    await this.noteMove(attempt);
    await client.executions.cancelQueueItem(item.id);
    this.duty.monitor.pollSoon(controller.id);
  }

  private async cancelled(attempt: OpenAttempt): Promise<boolean> {
    if (!attempt.takenBack)
      return this.close(attempt, {
        kind: 'cancelled',
        reason: `someone cancelled it in the queue of ${attempt.controller}`,
      });
    return this.close(
      attempt,
      await refusal(this.duty, attempt, new JenkinsError('status', "it stayed in Jenkins' own queue")),
    );
  }

  private async running(
    attempt: OpenAttempt,
    { client, controller }: PollResult,
    { number, session, checkouts }: Pick<Execution, 'number' | 'session' | 'checkouts'>,
  ): Promise<void> {
    const { term, lifecycle, holds, versions, monitor, clock } = this.duty;
    const ref = { job: attempt.job, number };
    this.unreadableSince = undefined;
    // The commit is stored at once, as the controller may not live to see the end.
    const { columns, mismatch } = await this.commit.read(attempt, checkouts);
    if (attempt.status === 'starting') {
      await term.step(attempt.buildId, (tx) =>
        lifecycle.markRunning(tx, attempt, { executionNumber: number, session, ...columns }),
      );
      await holds.clearFailures(term, controller, attempt.versionId);
    } else await this.note(attempt, { session, reason: this.stopRefused, ...columns });

    const version = await versions.get(attempt.versionId);
    const { policy, facts } = version;
    const ageMs = clock.msSince(attempt.sentAt ?? attempt.createdAt);
    if (attempt.stopReason || attempt.moving) {
      await this.noteMove(attempt);
      this.stoppedEarly ??= facts.kind === 'pipeline' && ageMs < 5000;
      try {
        if (await this.stopper.stopOrEscalate(client, ref, this.stoppedEarly)) monitor.pollSoon(controller.id, 100);
        this.stopRefused = null;
      } catch (error) {
        if (!(error instanceof JenkinsError && error.status === 403)) throw error;
        this.stopRefused = `${controller.name} refuses to stop it: ${error.message}`;
      }
    } else if (mismatch) {
      await term.step(attempt.buildId, (tx) => lifecycle.stop(tx, attempt.buildId, mismatch));
    } else if (policy.runTimeout && ageMs >= policy.runTimeout * 1000) {
      const reason = `it ran longer than the job's runTimeout of ${policy.runTimeout} s`;
      await term.step(attempt.buildId, (tx) => lifecycle.stop(tx, attempt.buildId, reason));
    }
    this.log.follow(client, ref, ageMs);
    if (ageMs >= this.inspectAtMs && (facts.kind === 'pipeline' || hasRuntimeDefaults(version))) {
      this.inspectAtMs = ageMs * 2;
      const inspect = () => this.inspect(attempt, client, ref, version);
      void tryTo(this.duty, 'inspecting an execution', inspect, { buildId: attempt.buildId });
    }
  }

  /** Takes in what the script has declared so far, and the values that it runs with. */
  private async inspect(
    attempt: Attempt,
    client: JenkinsClient,
    ref: ExecutionRef,
    version: JobVersion,
  ): Promise<void> {
    const defaults =
      version.facts.kind === 'pipeline' ? await this.jobSync.learnFromScript(client, attempt, false) : {};
    const execution = hasRuntimeDefaults(version) ? await client.executions.get(ref) : null;
    if (execution?.marker === attempt.marker) await recordParameters(this.duty, client, attempt, execution, defaults);
  }

  private async noteMove(attempt: Attempt): Promise<void> {
    if (attempt.moving && !attempt.cutShort) await this.note(attempt, { cutShort: true });
  }

  private async note(attempt: Attempt, sighting: ExecutionUpdate): Promise<void> {
    if (Object.entries(sighting).every(([field, value]) => attempt[field as keyof ExecutionUpdate] === value)) return;
    await this.duty.term.step(attempt.buildId, (tx) => this.duty.lifecycle.updateAttempt(tx, attempt, sighting));
  }

  private close(attempt: Attempt, ending: AttemptEnding): Promise<boolean> {
    this.jobSync.noteRewriteOver(attempt);
    return this.duty.term.step(attempt.buildId, (tx) => this.duty.lifecycle.closeAttempt(tx, attempt, ending));
  }
}
