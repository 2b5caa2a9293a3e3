import { Injectable } from '@nestjs/common';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt, OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import { BuildLifecycle, type ExecutionUpdate } from '../../builds/lifecycle/build-lifecycle';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { BackoffsService } from '../../fleet/controllers/backoffs.service';
import { runsPart } from '../../fleet/hook/hook-features';
import type { PollResult } from '../../health/poll-observer';
import { isIntervalOver } from '../../health/poll-pace';
import { PollSchedule } from '../../health/poll-schedule';
import type { Execution } from '../../jenkins/client/execution-calls';
import type { JenkinsQueueItem } from '../../jenkins/client/queue-items';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { type ExecutionRef, sameExecution } from '../../jenkins/syntax/job-name';
import { isProvisional } from '../../jenkins/syntax/marker';
import { hasRuntimeDefaults } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { abortsPrevious, orderRuleOf } from '../../jobs/versions/order-of-version';
import { Settings } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import { durationText } from '../../platform/text/words';
import { PreviousBuildAborter } from '../superseding/previous-build-aborter';
import { AttemptFinisher } from './attempt-finisher';
import { AttemptLogArchiver } from './attempt-log-archiver';
import { BestEffort } from './best-effort';
import { CommitTracker } from './commit-tracker';
import { ExecutionStopper } from './execution-stopper';
import { findExecution } from './find-execution';
import { JobSync } from './job-sync';
import { ANY_NUMBER, readEarliestNumber } from './never-started';
import type { TrackedAttempt } from './reconciler-state';
import { RefusalHandler } from './refusal-handler';
import { RunParameterRecorder } from './run-parameter-recorder';
import { StepFollower } from './step-follower';
import { stepsWithHiddenLabel, stepWaitOf } from './step-wait';

/** How often an execution is searched for while the outcome of its trigger is unknown. */
const SEARCH_EVERY_MS = 1000;
/** From this age on, an attempt's reason says why Jenkins keeps it or one of its steps waiting. */
const EXPLAIN_QUEUED_AFTER_MS = 2000;
/** An attempt that has been in Jenkins' own queue for this long, without being blocked, is taken back. */
const STUCK_IN_QUEUE_MS = 60_000;
/** Failures to read an execution are shown only once they have lasted this long. */
const SHOW_UNREADABLE_AFTER_MS = 2000;
/** A Pipeline that is stopped before this age may miss the stop. */
const JUST_BEGUN_MS = 5000;
const POLL_AFTER_STOP_MS = 100;
/** The pause after a step's label could not be read. */
const ASK_LABEL_AGAIN_MS = 30_000;

/** What one step works from: an attempt's row, as it was read after this poll of its controller. */
export interface AttemptStep {
  term: Term;
  poll: PollResult;
  attempt: OpenAttempt;
  state: TrackedAttempt;
  /** The attempt's trigger may still be on its way. */
  starting: boolean;
  /** Says early that the execution's result is known, so that a returning controller need not wait for its log. */
  accountedFor: () => void;
}

/** Follows a sent attempt to its end, one step for each poll. Each step works from the stored row, so any leader can take the next. */
@Injectable()
export class AttemptReconciler {
  constructor(
    private readonly lifecycle: BuildLifecycle,
    private readonly builds: BuildsRepository,
    private readonly versions: JobVersionsService,
    private readonly finisher: AttemptFinisher,
    private readonly refusals: RefusalHandler,
    private readonly jobSync: JobSync,
    private readonly logs: AttemptLogArchiver,
    private readonly commits: CommitTracker,
    private readonly runParameters: RunParameterRecorder,
    private readonly previousBuilds: PreviousBuildAborter,
    private readonly backoffs: BackoffsService,
    private readonly polls: PollSchedule,
    private readonly steps: StepFollower,
    private readonly bestEffort: BestEffort,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** Returns whether the attempt was closed. */
  async reconcile(step: AttemptStep): Promise<boolean> {
    const { attempt, poll } = step;
    const { marker, executionNumber } = attempt;
    const { session, running, queue } = poll.observation;
    const restarted = attempt.session !== session;
    if (attempt.status === 'starting' && attempt.waitsFor === 'blocked') step.state.blockedAt ??= performance.now();
    const execution = running.find(
      (it) => it.marker === marker && (it.ref?.number === executionNumber || (!executionNumber && !restarted)),
    );
    const item = executionNumber || restarted ? undefined : queue.find((it) => it.marker === marker);
    if (execution?.ref) await this.onRunning(step, { ...execution, number: execution.ref.number, session });
    else if (item) await this.onQueued(step, item);
    else if (!step.starting || attempt.queueId !== null) return this.onMissing(step, restarted);
    return false;
  }

  /** The poll shows the attempt neither running nor queued, so its execution has ended, has yet to appear, or is lost. */
  private async onMissing(step: AttemptStep, restarted: boolean): Promise<boolean> {
    const { term, poll, attempt, state } = step;
    const triggerUnanswered = attempt.queueId === null && attempt.executionNumber === null;
    const version = await this.versions.get(attempt.versionId);
    const { policy } = version;
    const graceMs = attempt.onLoss === 'never' ? policy.lossTimeout * 1000 : this.settings.env.JSCHED_TRIGGER_GRACE_MS;
    const overdue = this.unblockedMs(step) >= graceMs;
    // Whether not finding the execution would prove that there is none.
    const conclusive = restarted || !triggerUnanswered || overdue;
    if (!conclusive && !isIntervalOver(performance.now() - state.searchedAt, SEARCH_EVERY_MS)) return false;
    state.searchedAt = performance.now();

    const found = await findExecution(poll.client, attempt, { restarted, thorough: conclusive }).catch(
      (error: unknown) => (error instanceof JenkinsError ? error : Promise.reject(error as Error)),
    );
    if (found instanceof JenkinsError) return this.onUnreadable(step, found, policy.lossTimeout);
    state.unreadableSince = undefined;
    if (found === 'cancelled') return this.onCancelled(step);
    if (found && found !== 'leaving' && found !== 'dropped') {
      if (found.result) {
        step.accountedFor();
        if (abortsPrevious(version)) await this.abortPrevious(step, found.number);
        return this.finisher.finish(step, { ...found, result: found.result }, this.lateStart(step, found.durationMs));
      }
      await this.onRunning(step, found);
      return false;
    }
    const queueItem =
      !attempt.executionNumber && poll.observation.queue.find(({ marker }) => marker === attempt.marker);
    if (queueItem) await this.onQueued(step, queueItem);
    if (queueItem || !conclusive || (found === 'leaving' && !overdue)) return false;
    if (found === 'dropped')
      return this.close(step, { kind: 'unqueued', reason: `${attempt.controller} restarted before it began` });
    // The attempt's slot is about to be free, and must not go straight back to this build.
    if (triggerUnanswered && !restarted)
      await this.backoffs.recordFailure(term, attempt, 'job', 'a trigger that was sent there never arrived');
    const what = triggerUnanswered ? 'never showed what became of its trigger' : 'no longer has its execution';
    return this.close(step, {
      kind: 'lost',
      reason: `${attempt.controller} ${restarted ? 'restarted and lost it' : what}`,
    });
  }

  /** Ends the attempt after `lossTimeout`. The controller answers polls, so nothing else would ever free the slot. */
  private async onUnreadable(step: AttemptStep, error: JenkinsError, lossTimeout: number): Promise<boolean> {
    const { attempt, state } = step;
    state.unreadableSince ??= performance.now();
    const forMs = performance.now() - state.unreadableSince;
    const reason = `its execution can't be read on ${attempt.controller}: ${error.message}`;
    if (forMs >= lossTimeout * 1000) return this.close(step, { kind: 'lost', reason });
    if (forMs >= SHOW_UNREADABLE_AFTER_MS) await this.updateIfChanged(step, { reason, unreadable: true });
    throw error;
  }

  private async onQueued(step: AttemptStep, item: JenkinsQueueItem): Promise<void> {
    const { attempt, state } = step;
    const { client, controller, observation } = step.poll;
    const waitedMs = this.ageOf(attempt);
    if (item.blocked || attempt.waitsFor === 'blocked') state.blockedAt = performance.now();
    const isStuck = this.unblockedMs(step) >= STUCK_IN_QUEUE_MS;
    const takeBack =
      attempt.takenBack || controller.paused !== null || (item.blocked ? await this.hasExpired(attempt) : isStuck);
    const explain = takeBack || waitedMs >= EXPLAIN_QUEUED_AFTER_MS;
    const waiting = explain ? `it waits in the queue of ${controller.name}: ${item.why}` : attempt.reason;
    const waitsOn = explain && !takeBack && attempt.earliestNumber === null;
    const readEarliest = () => (runsPart(controller, 'history') ? ANY_NUMBER : readEarliestNumber(client, attempt));
    const earliestNumber = waitsOn ? await readEarliest() : attempt.earliestNumber;
    // Stored first, so that whoever finds the item cancelled knows that no person did it.
    await this.updateIfChanged(step, {
      queueId: item.id,
      earliestNumber,
      session: observation.session,
      reason: takeBack ? "it is being taken back from Jenkins' own queue" : waiting,
      waitsFor: explain && item.blocked ? 'blocked' : null,
      ...(takeBack && !attempt.takenBack && { takenBack: true }),
    });
    if (!takeBack && !attempt.stopReason && !attempt.moving) return;
    await this.markCutShortIfMoving(step);
    await client.executions.cancelQueueItem(item.id);
    this.polls.pollSoon(controller.id);
  }

  /** Whether the build has never run, and its `waitTimeout` has passed. It expires once it is back in its lane. */
  private async hasExpired({ buildId, versionId }: Attempt): Promise<boolean> {
    if (!(await this.versions.get(versionId)).policy.waitTimeout) return false;
    const { startedAt, createdAt, waitTimeout } = await this.builds.findOrFail(buildId);
    return !startedAt && waitTimeout !== null && this.clock.msSince(createdAt) >= waitTimeout * 1000;
  }

  private async onCancelled(step: AttemptStep): Promise<boolean> {
    const { term, attempt } = step;
    if (!attempt.takenBack)
      return this.close(step, {
        kind: 'cancelled',
        reason: `someone cancelled it in the queue of ${attempt.controller}`,
      });
    // A block is no fault of the controller or the job, so nothing is backed off.
    if (attempt.waitsFor === 'blocked')
      return this.close(step, { kind: 'unqueued', reason: `${attempt.controller} blocked it` });
    const stuck = new JenkinsError('status', "it stayed in Jenkins' own queue");
    return this.close(step, await this.refusals.recordRefusal(term, attempt, stuck));
  }

  private async onRunning(
    step: AttemptStep,
    { number, session, checkouts }: Pick<Execution, 'number' | 'session' | 'checkouts'>,
  ): Promise<void> {
    const { term, poll, attempt, state } = step;
    const { buildId, versionId } = attempt;
    if (isProvisional(number)) return this.polls.pollSoon(poll.controller.id, POLL_AFTER_STOP_MS);
    const ref = { job: attempt.job, number };
    state.unreadableSince = undefined;
    // The commit is stored at once, as the controller may be lost before the execution ends.
    const { columns, mismatch } = await this.commits.read(attempt, state, checkouts);
    const start = this.lateStart(step);
    if (attempt.status === 'starting') {
      const update = { executionNumber: number, session, ...start, ...columns };
      await term.step(buildId, (tx) => this.lifecycle.markRunning(tx, attempt, update));
      await this.backoffs.clearFailures(term, poll.controller, versionId);
    } else await this.updateIfChanged(step, { session, ...this.followWait(step, ref), ...columns });
    await this.recordIdleness(step, ref);

    const version = await this.versions.get(versionId);
    const { policy, facts } = version;
    const ageMs = this.ageOf({ ...attempt, ...start });
    const requestStop = (reason: string) => term.step(buildId, (tx) => this.lifecycle.stop(tx, buildId, reason));
    if (attempt.stopReason || attempt.moving || attempt.failure)
      await this.stop(step, ref, facts.kind === 'pipeline' && ageMs < JUST_BEGUN_MS);
    else if (mismatch) await requestStop(mismatch);
    else if (policy.runTimeout && ageMs >= policy.runTimeout * 1000)
      await requestStop(`it ran longer than the job's runTimeout of ${policy.runTimeout} s`);
    this.readHiddenLabel(step, ref);
    if (abortsPrevious(version)) await this.abortPrevious(step, number);
    this.logs.follow(term, poll.client, state, ref, ageMs);
    const hasNewRule = this.steps
      .stateOf(term, attempt)
      ?.orderRules.some((it) => orderRuleOf(version, it) === undefined);
    const isDue = ageMs >= state.inspectAtMs || (hasNewRule && state.earlyInspections-- > 0);
    if (isDue && (facts.kind === 'pipeline' || hasRuntimeDefaults(version))) {
      state.inspectAtMs = Math.max(state.inspectAtMs, ageMs * 2);
      void this.bestEffort.run('inspecting an execution', () => this.inspect(step, ref, version), { buildId });
    }
  }

  /** Reads one label at a time, and no step of the attempt waits for that. */
  private readHiddenLabel({ poll, attempt, state }: AttemptStep, ref: ExecutionRef): void {
    const ids = stepsWithHiddenLabel(ref, poll);
    for (const id of state.hiddenLabels.keys()) if (!ids.includes(id)) state.hiddenLabels.delete(id);
    const id = ids.find((it) => !state.hiddenLabels.has(it));
    // Without an inventory the script console is closed.
    if (id === undefined || !poll.controller.inventory || performance.now() < state.askLabelAt) return;
    state.askLabelAt = performance.now() + ASK_LABEL_AGAIN_MS;
    const read = async () => {
      state.hiddenLabels.set(id, await poll.client.scripts.labelOfItem(id));
      state.askLabelAt = 0;
    };
    void this.bestEffort.run("reading a step's label", read, { buildId: attempt.buildId });
  }

  private async abortPrevious({ term, poll, attempt, state }: AttemptStep, number: number): Promise<void> {
    state.abortedPrevious ||= await this.previousBuilds.forExecution(term, poll.client, attempt, number);
  }

  /** What is to be stored of why a running execution waits. A step that waits too long for a label becomes its failure. */
  private followWait({ term, poll, attempt, state }: AttemptStep, ref: ExecutionRef): ExecutionUpdate {
    const earlier = state.stepWait;
    const wait = stepWaitOf(ref, { ...poll, labels: state.hiddenLabels }, earlier);
    const now = performance.now();
    const since = earlier && wait?.itemId === earlier.itemId && wait.kind === earlier.kind ? earlier.since : now;
    state.stepWait = wait && { ...wait, since };
    // A new leader goes on showing what its predecessor found.
    const isShown = now - since >= EXPLAIN_QUEUED_AFTER_MS || attempt.waitsFor !== null;
    if (state.stopRefused) return { reason: state.stopRefused, waitsFor: null };
    if (!wait || !isShown) {
      const steps = this.steps.stateOf(term, attempt);
      if (!steps && attempt.idleExecutors !== null) return {};
      return { reason: steps?.waiting?.message ?? null, waitsFor: steps?.waiting?.reason ?? null };
    }
    if (wait.kind !== 'no_agent') return { reason: wait.words, waitsFor: wait.kind };
    const limitMs = this.settings.env.JSCHED_LABEL_WAIT_MS;
    const isOver = now - since >= limitMs && !attempt.stopReason;
    return {
      reason: `${wait.words}. The build ends as error if that lasts ${durationText(limitMs)}`,
      waitsFor: wait.kind,
      ...(isOver && !attempt.failure && { failure: `${wait.words}. It was stopped after ${durationText(limitMs)}` }),
    };
  }

  private async recordIdleness(step: AttemptStep, ref: ExecutionRef): Promise<void> {
    const steps = this.steps.stateOf(step.term, step.attempt);
    const execution = steps && step.poll.observation.running.find((it) => it.ref && sameExecution(it.ref, ref));
    if (execution) await this.updateIfChanged(step, { idleExecutors: steps.isIdle ? execution.executors : null });
  }

  private async stop(step: AttemptStep, ref: ExecutionRef, justBegun: boolean): Promise<void> {
    const { state } = step;
    const { client, controller } = step.poll;
    await this.markCutShortIfMoving(step);
    state.stoppedEarly ??= justBegun;
    state.stopper ??= new ExecutionStopper(this.settings.env.JSCHED_STOP_GRACE_MS);
    try {
      if (await state.stopper.stopOrEscalate(client, ref, state.stoppedEarly))
        this.polls.pollSoon(controller.id, POLL_AFTER_STOP_MS);
      state.stopRefused = null;
    } catch (error) {
      if (!(error instanceof JenkinsError && error.status === 403)) throw error;
      state.stopRefused = `${controller.name} refuses to stop it: ${error.message}`;
    }
  }

  /** Stores what the script has declared so far, and the parameter values that it runs with. */
  private async inspect({ term, poll, attempt }: AttemptStep, ref: ExecutionRef, version: JobVersion): Promise<void> {
    const { client } = poll;
    const defaults =
      version.facts.kind === 'pipeline' ? await this.jobSync.learnFromScript(term, client, attempt, false) : {};
    const execution = hasRuntimeDefaults(version) ? await client.executions.get(ref) : null;
    if (execution?.marker === attempt.marker)
      await this.runParameters.record(term, client, attempt, execution, defaults);
  }

  private ageOf({ startedAt, sentAt, createdAt }: Attempt): number {
    return this.clock.msSince(startedAt ?? sentAt ?? createdAt);
  }

  /** The attempt's age, without the time up to the end of a block. */
  private unblockedMs({ attempt, state }: AttemptStep): number {
    return Math.min(this.ageOf(attempt), performance.now() - (state.blockedAt ?? -Infinity));
  }

  /** The start of an execution that Jenkins had blocked, when it is first seen. Any other starts with its trigger. */
  private lateStart({ attempt, state }: AttemptStep, ranMs = 0): Pick<ExecutionUpdate, 'startedAt'> {
    if (attempt.status !== 'starting' || state.blockedAt === undefined) return {};
    return { startedAt: new Date(Math.max(this.clock.now().getTime() - ranMs, Number(attempt.sentAt))) };
  }

  /** Stored before the stop is sent, so that the result of the stopped execution is not taken for the build's own. */
  private async markCutShortIfMoving(step: AttemptStep): Promise<void> {
    if (step.attempt.moving) await this.updateIfChanged(step, { cutShort: true });
  }

  private async updateIfChanged({ term, attempt }: AttemptStep, update: ExecutionUpdate): Promise<void> {
    if (Object.entries(update).every(([field, value]) => attempt[field as keyof ExecutionUpdate] === value)) return;
    await term.step(attempt.buildId, (tx) => this.lifecycle.updateAttempt(tx, attempt, update));
  }

  private close({ term, attempt }: AttemptStep, ending: AttemptEnding): Promise<boolean> {
    this.jobSync.noteRewriteOver(term, attempt);
    return term.step(attempt.buildId, (tx) => this.lifecycle.closeAttempt(tx, attempt, ending));
  }
}
