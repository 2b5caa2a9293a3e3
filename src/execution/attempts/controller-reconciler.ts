import { Injectable } from '@nestjs/common';
import type { OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import { hasClouds } from '../../fleet/controllers/controller-nodes';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { ControllerLoad, PollObserver, PollResult } from '../../health/poll-observer';
import { PollSchedule } from '../../health/poll-schedule';
import { UnusableResponseError } from '../../jenkins/client/response-limits';
import { markerPrefix, warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { Loops } from '../../platform/loops/loops';
import type { Retries, RetryItem } from '../../platform/loops/retries';
import { AttemptReconciler, type AttemptStep } from './attempt-reconciler';
import { AttemptStarter } from './attempt-starter';
import { BestEffort } from './best-effort';
import { classifyExecutions } from './classify-executions';
import { ForeignExecutionWatcher } from './foreign-execution-watcher';
import { JobSync } from './job-sync';
import { TrackedAttempt, TrackedController } from './reconciler-state';
import { StaleExecutionAborter } from './stale-execution-aborter';
import { StepFollower } from './step-follower';

/** How long a closed attempt is remembered, which is longer than any poll takes. */
const REMEMBER_CLOSED_MS = 30_000;
const POLL_AGAIN_MS = 25;
/** A build that is to be stopped ends after this many failed steps. Its execution is then stopped as a stale one. */
const TRIES_TO_STOP = 3;

/**
 * Compares each poll of a controller with its open attempts. `PollRunner` calls it, as its `PollObserver`. For each
 * attempt whose trigger was sent it starts a step, which is one call of `AttemptReconciler.reconcile`.
 */
@Injectable()
export class ControllerReconciler implements PollObserver {
  /** By controller id. */
  private readonly states = new PerTerm(() => new Map<number, TrackedController>());
  private readonly retries: Retries;

  constructor(
    loops: Loops,
    private readonly fleet: FleetService,
    private readonly attempts: AttemptsRepository,
    private readonly terminator: BuildTerminator,
    private readonly starter: AttemptStarter,
    private readonly attemptReconciler: AttemptReconciler,
    private readonly staleExecutions: StaleExecutionAborter,
    private readonly foreignExecutions: ForeignExecutionWatcher,
    private readonly stepFollower: StepFollower,
    private readonly jobSync: JobSync,
    private readonly polls: PollSchedule,
    private readonly bestEffort: BestEffort,
    private readonly installation: Installation,
  ) {
    this.retries = loops.retriesOnLeader({ name: 'following attempts', item: 'build' });
    loops.onLeader({ name: 'forgetting removed controllers', everyMs: 60_000 }, (term) => this.forgetRemoved(term));
  }

  async observe(term: Term, poll: PollResult): Promise<ControllerLoad> {
    if (!term.active) throw new NotLeader();
    const { controller, observation } = poll;
    const state = this.states.of(term).get(controller.id) ?? new TrackedController();
    this.states.of(term).set(controller.id, state);

    const readAt = performance.now();
    const starting = this.starter.startingAttemptIds(term);
    // An attempt is stored before its trigger is sent. Reading the attempts after the poll therefore finds every open
    // attempt whose execution the poll shows, so none of those executions is taken for a stale one.
    const open = await this.attempts.openOn(controller.id);
    for (const id of this.starter.startingAttemptIds(term)) starting.add(id);
    const isOpen = (id: number) => open.some((attempt) => attempt.id === id);
    for (const [id, { step }] of state.attempts) if (!step && !isOpen(id)) state.attempts.delete(id);
    state.recentlyClosed = state.recentlyClosed.filter(({ at }) => readAt - at < REMEMBER_CLOSED_MS);
    const justClosed = [
      ...[...state.attempts.values()].filter(({ attempt, step }) => step && !isOpen(attempt.id)),
      ...state.recentlyClosed.filter(({ at }) => at > poll.askedAt),
    ].map(({ attempt }) => attempt);

    // A warm-up gives its executor up to any build, so it takes no slot.
    const warmUpPrefix = warmUpMarkerPrefix(this.installation.id);
    const running = observation.running.filter(({ marker }) => !marker?.startsWith(warmUpPrefix));
    const { otherLoad, staleExecutions, staleItems, foreignExecutions } = classifyExecutions(
      { running, queue: observation.queue, hasAgents: observation.labels.agents.length > 0 || hasClouds(controller) },
      open,
      markerPrefix(this.installation.id),
      justClosed,
    );
    this.foreignExecutions.observe(term, poll, state, foreignExecutions);
    const hasStale = staleExecutions.length + staleItems.length > 0;
    if (hasStale) {
      const abort = () => this.staleExecutions.abort(term, poll, state, staleExecutions, staleItems);
      state.abortingStale ??= this.bestEffort
        .run('stopping stale executions', abort)
        .finally(() => (state.abortingStale = undefined));
    }
    void this.bestEffort.run('watching for questions', () => this.stepFollower.observe(term, controller, open));
    const steps = open
      .filter(({ sentAt }) => sentAt)
      .map((attempt) =>
        this.stepUnlessBusy(state, { term, poll, attempt, starting: starting.has(attempt.id) }, readAt),
      );
    return {
      otherLoad,
      hasBuilds: open.length > 0 || hasStale,
      reconciled: Promise.all([...steps, state.abortingStale ?? Promise.resolve()]),
    };
  }

  /** Resolves once the attempt's execution is accounted for. `readAt` is when its row was read. */
  private async stepUnlessBusy(
    controllerState: TrackedController,
    step: Omit<AttemptStep, 'state' | 'accountedFor'>,
    readAt: number,
  ): Promise<void> {
    const { term, poll, attempt } = step;
    const state = controllerState.attempts.get(attempt.id) ?? new TrackedAttempt(attempt);
    controllerState.attempts.set(attempt.id, state);
    if (state.step || state.steppedAt > readAt) {
      this.pollAgainIfEnded(controllerState, state, poll);
      return state.step;
    }
    state.missedEnd = false;
    state.step = new Promise((accountedFor) => {
      const work = async () => {
        try {
          const closed = await this.attemptReconciler.reconcile({ ...step, state, accountedFor });
          if (closed) controllerState.recentlyClosed.push({ attempt, at: performance.now() });
          else if (state.missedEnd) this.polls.pollSoon(poll.controller.id, POLL_AGAIN_MS);
        } catch (error) {
          // An answer that we can't use will come again, so it counts towards giving the build up.
          if (error instanceof UnusableResponseError) throw error;
          this.bestEffort.tolerate(error, 'following an attempt', { buildId: attempt.buildId });
        }
      };
      void this.retries.start(this.retryItemOf(term, attempt), work).finally(() => {
        state.step = undefined;
        state.steppedAt = performance.now();
        accountedFor();
      });
    });
    return state.step;
  }

  /**
   * For a poll that is skipped because it overlaps a step of the attempt. If it shows that the execution has ended,
   * another poll is asked for, since the controller's hook will not report that end again.
   */
  private pollAgainIfEnded({ recentlyClosed }: TrackedController, state: TrackedAttempt, poll: PollResult): void {
    const { marker, id } = state.attempt;
    if (recentlyClosed.some(({ attempt }) => attempt.id === id)) return;
    if ([...poll.observation.running, ...poll.observation.queue].some((it) => it.marker === marker)) return;
    state.missedEnd = true;
    if (!state.step) this.polls.pollSoon(poll.controller.id, POLL_AGAIN_MS);
  }

  private retryItemOf(term: Term, { buildId, stopReason }: OpenAttempt): RetryItem {
    const item = this.terminator.asRetryItem(term, buildId, 'follow it');
    // Retries are delayed by id. A stop gets its own id, so that the build's earlier failures don't delay it.
    return stopReason ? { ...item, id: `${buildId} (being stopped)`, tries: TRIES_TO_STOP } : item;
  }

  private async forgetRemoved(term: Term): Promise<void> {
    const states = this.states.of(term);
    for (const id of states.keys())
      if (!(await this.fleet.get(id)) && states.delete(id)) this.jobSync.forgetController(term, id);
  }
}
