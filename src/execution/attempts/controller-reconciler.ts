import type { Attempt, OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import { UnusableResponseError } from '../../jenkins/client/response-limits';
import { markerPrefix, warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import type { PollResult, ControllerLoad } from '../../health/poll-observer';
import type { RetryItem, Retries } from '../../platform/loops/retries';
import { classifyExecutions } from './classify-executions';
import { JobSync } from './job-sync';
import type { Duty } from './duty';
import { ForeignExecutionWatcher } from './foreign-execution-watcher';
import { AttemptStarter } from './attempt-starter';
import { StaleExecutionAborter } from './stale-execution-aborter';
import { AttemptReconciler } from './attempt-reconciler';
import { passOverJenkins, tryTo } from './best-effort';

/** Longer than any poll takes. */
const REMEMBER_MS = 30_000;
const LOOK_AGAIN_MS = 25;
/** A build that is to be stopped ends after this many failed steps. Its execution is then stopped as a stale one. */
const TRIES_TO_STOP = 3;

interface Followed {
  attempt: Attempt;
  tracker: AttemptReconciler;
  /**
   * Set while a step is under way: an attempt takes one at a time, and a slow one holds up no other. It resolves once
   * the execution is accounted for, which may be long before its log is archived.
   */
  step?: Promise<void>;
  /** When its last step ended. A row that was read before then is out of date. */
  steppedAt: number;
  missedEnd?: boolean;
}

/** Compares each poll of one controller with its open attempts. */
export class ControllerReconciler {
  private readonly followed = new Map<number, Followed>();
  private closed: { attempt: Attempt; at: number }[] = [];
  private readonly strays: StaleExecutionAborter;
  private readonly outsiders: ForeignExecutionWatcher;
  private endingStrays?: Promise<void>;

  constructor(
    private readonly duty: Duty,
    private readonly jobSync: JobSync,
    private readonly attemptStarter: AttemptStarter,
    private readonly retries: Retries,
  ) {
    this.strays = new StaleExecutionAborter(duty);
    this.outsiders = new ForeignExecutionWatcher(duty, jobSync);
  }

  async observe(look: PollResult): Promise<ControllerLoad> {
    const { builds, installation } = this.duty;
    const readAt = performance.now();
    const starting = this.attemptStarter.starting();
    // Read after the poll: a marker that the poll shows was stored before its trigger left.
    const open = await builds.openAttemptsOn(look.controller.id);
    for (const id of this.attemptStarter.starting()) starting.add(id);
    for (const [id, { step }] of this.followed)
      if (!step && !open.some((attempt) => attempt.id === id)) this.followed.delete(id);
    this.closed = this.closed.filter(({ at }) => readAt - at < REMEMBER_MS);

    const closing = [...this.followed.values()].flatMap(({ attempt, step }) =>
      step && !open.some(({ id }) => id === attempt.id) ? attempt : [],
    );
    const justClosed = [...closing, ...this.closed.filter(({ at }) => at > look.askedAt).map(({ attempt }) => attempt)];
    // A warm-up gives its executor up to any build, so it takes no slot.
    const running = look.observation.running.filter(
      ({ marker }) => !marker?.startsWith(warmUpMarkerPrefix(installation.id)),
    );
    const {
      otherLoad,
      staleExecutions,
      staleItems,
      foreignExecutions: outsiders,
    } = classifyExecutions({ running, queue: look.observation.queue }, open, markerPrefix(installation.id), justClosed);
    this.outsiders.observe(look, outsiders);
    const hasStrays = staleExecutions.length + staleItems.length > 0;
    if (hasStrays) {
      this.endingStrays ??= tryTo(this.duty, 'stopping stale executions', () =>
        this.strays.abort(look, staleExecutions, staleItems),
      ).finally(() => (this.endingStrays = undefined));
    }
    const steps = open
      .filter(({ sentAt }) => sentAt)
      .map((attempt) => this.step(attempt, look, readAt, starting.has(attempt.id)));
    return {
      otherLoad,
      hasBuilds: open.length > 0 || hasStrays,
      reconciled: Promise.all([...steps, this.endingStrays ?? Promise.resolve()]),
    };
  }

  private itemOf({ buildId, stopReason }: OpenAttempt): RetryItem {
    const item = this.duty.broken.asLoopItem(this.duty.term, buildId, 'follow it');
    // Another id, so that a stop doesn't wait for the pause that earlier failures have led to.
    return stopReason ? { ...item, id: `${buildId} (being stopped)`, tries: TRIES_TO_STOP } : item;
  }

  /** The look showed an end that the last step may have been too early for, and no further push will tell of it. */
  private comeBackTo(followed: Followed, { controller, observation }: PollResult): void {
    const { marker, id } = followed.attempt;
    if (this.closed.some(({ attempt }) => attempt.id === id)) return;
    if ([...observation.running, ...observation.queue].some((it) => it.marker === marker)) return;
    followed.missedEnd = true;
    if (!followed.step) this.duty.monitor.pollSoon(controller.id, LOOK_AGAIN_MS);
  }

  private async step(attempt: OpenAttempt, look: PollResult, readAt: number, starting: boolean): Promise<void> {
    const followed = this.followed.get(attempt.id) ?? {
      attempt,
      tracker: new AttemptReconciler(this.duty, this.jobSync, attempt),
      steppedAt: 0,
    };
    this.followed.set(attempt.id, followed);
    if (followed.step || followed.steppedAt > readAt) {
      this.comeBackTo(followed, look);
      return followed.step;
    }
    followed.missedEnd = false;
    followed.step = new Promise((accountedFor) => {
      const work = async () => {
        const closed = await followed.tracker.step(attempt, look, { starting, accountedFor });
        if (closed) this.closed.push({ attempt, at: performance.now() });
        else if (followed.missedEnd) this.duty.monitor.pollSoon(look.controller.id, LOOK_AGAIN_MS);
      };
      const passOver = passOverJenkins(this.duty, 'following an attempt', { buildId: attempt.buildId });
      const step = () =>
        work().catch((error: unknown) =>
          error instanceof UnusableResponseError ? Promise.reject(error) : passOver(error),
        );
      void this.retries.start(this.itemOf(attempt), step).finally(() => {
        Object.assign(followed, { step: undefined, steppedAt: performance.now() });
        accountedFor();
      });
    });
    return followed.step;
  }
}
