import { Injectable } from '@nestjs/common';
import { WebhookOutbox } from '../../callbacks/webhooks/webhook-outbox';
import type { WebhookEventType } from '../../callbacks/webhooks/webhooks.dto';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { allOf, type Transaction } from '../../platform/database/transaction';
import { Log } from '../../platform/logging/log';
import { type AttemptEnding, endingOfEvicted, nextStatusAfter } from './attempt-ending';
import { AttemptMarkers } from './attempt-markers';
import type { Attempt, AttemptState } from './attempt.entity';
import { AttemptsRepository } from './attempts.repository';
import { BuildPresenter } from './build-presenter';
import type { Build, BuildState } from './build.entity';
import { BuildsQueries } from './builds.queries';
import { BuildsRepository } from './builds.repository';
import type { Cause } from './cause';
import { PendingDownstreamRepository } from './pending-downstream.repository';
import { BUILD_RESULTS, type BuildResult, type BuildStatus, isFinal, TRANSITIONS } from './status';

export type NewAttempt = Pick<Attempt, 'buildId' | 'controllerId' | 'controller' | 'controllerUrl' | 'job' | 'slots'> &
  Partial<Pick<Attempt, 'placement' | 'warm' | 'workspace' | 'locks'>> & { markerEnding?: string };
type AttemptRef = Pick<Attempt, 'id' | 'buildId'>;
/** What has been found out about an attempt's execution. */
export type ExecutionUpdate = Partial<
  Pick<
    Attempt,
    | 'session'
    | 'queueId'
    | 'earliestNumber'
    | 'executionNumber'
    | 'outcome'
    | 'commitId'
    | 'repository'
    | 'branch'
    | 'reason'
    | 'cutShort'
    | 'takenBack'
    | 'unreadable'
    | 'waitsFor'
    | 'idleExecutors'
    | 'failure'
    | 'startedAt'
  >
>;

interface Termination {
  reason: string;
  cancelled: boolean;
  /** Why no webhook is sent, if storing one has failed. */
  unannounced?: string;
}

const WEBHOOK_EVENTS: Partial<Record<BuildStatus, WebhookEventType>> = {
  running: 'build.started',
  queued: 'build.requeued',
};

/**
 * Every step in the life of a build. A step locks the build and checks its state again, so it can be repeated, and of
 * two steps that race the second changes nothing. Each returns whether it took effect.
 */
@Injectable()
export class BuildLifecycle {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly queries: BuildsQueries,
    private readonly pendingDownstream: PendingDownstreamRepository,
    private readonly webhookOutbox: WebhookOutbox,
    private readonly presenter: BuildPresenter,
    private readonly events: EventCenter,
    private readonly attemptMarkers: AttemptMarkers,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Opens attempts, which take their slots. They are started in the order of their ids, which is the order given. */
  async openAttempts(tx: Transaction, ...attempts: NewAttempt[]): Promise<void> {
    const rows = await allOf(attempts.map((attempt) => this.open(tx, attempt)));
    await this.attempts.add(
      tx,
      rows.filter((row) => row !== null),
    );
  }

  /** True at most once for an attempt. Only then may its trigger be sent. */
  async claimTrigger(
    tx: Transaction,
    ref: AttemptRef,
    session: string | null,
    sentAt = this.clock.now(),
    announcedNumber: number | null = null,
  ): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (!open || open.attempt.sentAt) return false;
    if (!open.build.stopReason) {
      const sinceSlotMs = sentAt.getTime() - open.attempt.createdAt.getTime();
      tx.afterCommit(() => this.events.record('metric.triggered', { sinceSlotMs }));
      await this.attempts.updateLocked(tx, ref.id, { sentAt, session, announcedNumber });
      return true;
    }
    await this.closeAttempt(tx, ref, { kind: 'withdrawn', reason: open.build.stopReason });
    return false;
  }

  /**
   * For a trigger that was claimed at `sentAt` and started nothing. The time is compared because, if that claim never
   * committed, the next leader may have made its own.
   */
  async closeUnsentTrigger(tx: Transaction, ref: AttemptRef, sentAt: Date, reason: string): Promise<boolean> {
    const claimedAt = (await this.lockOpen(tx, ref))?.attempt.sentAt;
    return (
      claimedAt?.getTime() === sentAt.getTime() && this.closeAttempt(tx, ref, { kind: 'refused', reason, last: false })
    );
  }

  async updateAttempt(tx: Transaction, ref: AttemptRef, update: ExecutionUpdate): Promise<boolean> {
    if (!(await this.lockOpen(tx, ref))) return false;
    // These describe the stored reason, so a new reason clears them unless the update sets them again.
    const cleared = update.reason !== undefined && { unreadable: false, waitsFor: null };
    await this.attempts.updateLocked(tx, ref.id, { ...cleared, ...update });
    if (update.idleExecutors !== undefined)
      tx.afterCommit(() => this.events.emit('build.idle', { buildId: ref.buildId }));
    return true;
  }

  async markRunning(tx: Transaction, ref: AttemptRef, update: ExecutionUpdate): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (open?.attempt.status !== 'starting' || !open.attempt.sentAt) return false;
    await this.recordStart(tx, open.build, open.attempt, update);
    return true;
  }

  /** Closes an attempt, which frees its slots, and ends its build or queues it again. */
  async closeAttempt(
    tx: Transaction,
    ref: AttemptRef,
    given: AttemptEnding,
    update: ExecutionUpdate = {},
  ): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (!open) return false;
    const { build, attempt } = open;
    // A result that is known outweighs the loss of the controller that gave it.
    const known: AttemptEnding =
      given.kind === 'lost' && attempt.outcome ? { kind: 'result', result: attempt.outcome } : given;
    const ending = attempt.cutShort && !build.stopReason ? endingOfEvicted(known, attempt.controller) : known;
    // The caller's view may be out of date. `withdrawn` needs a trigger that was not sent, `refused` and `unqueued`
    // an attempt that does not run, and every other ending a trigger that was sent.
    if (ending.kind !== 'refused' && (ending.kind === 'withdrawn') === Boolean(attempt.sentAt)) return false;
    if (['refused', 'unqueued'].includes(ending.kind) && attempt.status === 'running') return false;
    if (known.kind === 'result' && attempt.status === 'starting') await this.recordStart(tx, build, attempt, update);

    const losses = ending.kind === 'lost' ? await this.attempts.countLost(tx, build.id) : 0;
    const next = nextStatusAfter(ending, build, losses);
    const closed = {
      ...update,
      status: next.attempt,
      reason: ending.reason ?? null,
      unreadable: false,
      openOn: null,
      finishedAt: this.clock.now(),
    };
    await this.attempts.updateLocked(tx, attempt.id, closed);
    // A build that has never run keeps its deadline; a rerun gets the full time again.
    const waitsSince = build.startedAt || next.attempt === 'lost' ? this.clock.now() : build.createdAt;
    const expiresAt =
      next.build === 'queued' && build.waitTimeout ? new Date(waitsSince.getTime() + build.waitTimeout * 1000) : null;
    await this.transition(tx, build, next.build, { reason: next.reason, expiresAt });
    if (next.build === 'queued') tx.afterCommit(() => this.events.record('metric.requeued', { cause: next.attempt }));
    return true;
  }

  /** Ends a waiting build at once. For any other build the request is stored, and the leader carries it out. */
  async stop(tx: Transaction, buildId: number, reason: string): Promise<boolean> {
    const build = await this.builds.lock(tx, buildId);
    if (!build || isFinal(build.status)) return false;
    if (build.status === 'queued') return this.transition(tx, build, 'aborted', { reason, stopReason: reason });
    await this.builds.updateLocked(tx, buildId, { stopReason: build.stopReason ?? reason });
    const attempt = await this.attempts.findByNumber(tx, buildId, build.attempt);
    if (!attempt) return false;
    if (!attempt.sentAt) return this.closeAttempt(tx, attempt, { kind: 'withdrawn', reason });
    tx.afterCommit(() => this.events.emit('build.stopping', { buildId, controllerId: attempt.controllerId }));
    return true;
  }

  /**
   * Ends a build from any state, by the fewest steps, with its result if that is known. If its execution still runs,
   * that is later stopped as a stale one.
   */
  async terminate(tx: Transaction, buildId: number, { reason, cancelled, unannounced }: Termination): Promise<boolean> {
    const build = await this.builds.lock(tx, buildId);
    if (!build || isFinal(build.status)) return false;
    const outcome = await this.attempts.outcomeOf(tx, buildId, build.attempt);
    await this.attempts.closeIfOpen(tx, { buildId, number: build.attempt }, reason, this.clock.now());
    const stopReason = build.stopReason ?? (cancelled ? reason : null);
    const explanation = `${stopReason ?? reason}${unannounced ? `. No webhook tells of it: ${unannounced}` : ''}`;
    const result = build.status === 'running' && !unannounced ? outcome : undefined;
    return this.transition(
      tx,
      build,
      result ?? (stopReason ? 'aborted' : 'error'),
      { reason: explanation, stopReason },
      !unannounced,
    );
  }

  /**
   * Takes an attempt off its controller, if its build may run again. The build is queued only once the execution has
   * stopped.
   */
  async evict(tx: Transaction, ref: AttemptRef): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (!open || open.attempt.moving || open.attempt.outcome) return false;
    const { buildId, controllerId, controller, sentAt } = open.attempt;
    if (!sentAt) return this.closeAttempt(tx, ref, { kind: 'withdrawn', reason: `${controller} was drained` });
    if (open.build.onLoss === 'never') return false;
    tx.afterCommit(() => this.events.emit('build.stopping', { buildId, controllerId }));
    await this.attempts.updateLocked(tx, ref.id, { moving: true });
    return true;
  }

  /** Ends the build only if it waits. */
  async dismiss(tx: Transaction, buildId: number, reason: string): Promise<boolean> {
    const build = await this.builds.lock(tx, buildId);
    return build?.status === 'queued' && this.transition(tx, build, 'aborted', { reason, stopReason: reason });
  }

  /** Puts a waiting build in the lane of another priority, where it stands by its age. */
  async changePriority(tx: Transaction, buildId: number, to: Pick<Build, 'priority' | 'lane'>): Promise<boolean> {
    const build = await this.builds.lock(tx, buildId);
    if (build?.status !== 'queued') return false;
    await this.builds.updateLocked(tx, buildId, { ...to, hot: false });
    tx.afterCommit(() => this.events.emit('build.moved', { from: build.lane, lane: to.lane, buildId }));
    return true;
  }

  async expire(tx: Transaction, buildId: number): Promise<boolean> {
    const build = await this.builds.lock(tx, buildId);
    return build?.status === 'queued' && this.isOverdue(build) && this.endAsExpired(tx, build);
  }

  private async open(tx: Transaction, { markerEnding = '', ...attempt }: NewAttempt): Promise<Partial<Attempt> | null> {
    const { buildId, controllerId } = attempt;
    const build = await this.builds.lock(tx, buildId);
    if (build?.status !== 'queued') return null;
    if (this.isOverdue(build)) {
      // If this transaction has no room for the build's webhook, `QueueSweeper` ends the build later.
      if (tx.isFull) return null;
      tx.countBytes(build.tenant, build.size);
      await this.endAsExpired(tx, build);
      return null;
    }
    const number = build.attempt + 1;
    await this.transition(tx, build, 'starting', { attempt: number, reason: null, expiresAt: null });
    const marker = this.attemptMarkers.create(buildId, number) + markerEnding;
    const { jobId, versionId } = build;
    tx.afterCommit(() => this.events.emit('build.execute', { buildId }));
    const createdAt = this.clock.now();
    return { ...attempt, jobId, versionId, number, marker, openOn: controllerId, status: 'starting', createdAt };
  }

  private isOverdue({ expiresAt }: BuildState): boolean {
    return expiresAt !== null && expiresAt <= this.clock.now();
  }

  private endAsExpired(tx: Transaction, build: BuildState): Promise<boolean> {
    return this.transition(tx, build, 'expired', {
      reason: `it waited longer than the job's waitTimeout of ${build.waitTimeout} s`,
    });
  }

  /** Unless Jenkins blocked it, an execution begins within milliseconds of its trigger, however much later we see it. */
  private async recordStart(
    tx: Transaction,
    build: BuildState,
    { id, sentAt }: AttemptState,
    update: ExecutionUpdate,
  ): Promise<void> {
    const startedAt = update.startedAt ?? sentAt;
    await this.attempts.updateLocked(tx, id, {
      ...update,
      status: 'running',
      reason: null,
      unreadable: false,
      startedAt,
    });
    if (startedAt && !build.startedAt) {
      const waitedMs = startedAt.getTime() - build.createdAt.getTime();
      tx.afterCommit(() => this.events.record('metric.started', { waitedMs }));
    }
    await this.transition(tx, build, 'running', { startedAt: build.startedAt ?? startedAt });
  }

  /** The only place where a build's status changes. Its webhooks commit with it. */
  private async transition(
    tx: Transaction,
    build: BuildState,
    to: BuildStatus,
    changes: Partial<Build>,
    announce = true,
  ): Promise<true> {
    const { id: buildId, status: from, jobId, lane, tenant, callbackUrl } = build;
    if (!TRANSITIONS[from].includes(to)) throw new Error(`build ${buildId} can't go from ${from} to ${to}`);
    const final = isFinal(to);
    const type = final ? (`build.${to}` as WebhookEventType) : WEBHOOK_EVENTS[to];
    const sequence = build.sequence + (type ? 1 : 0);
    const next = {
      ...changes,
      status: to,
      sequence,
      hot: false,
      ...(final && { finishedAt: this.clock.now(), expiresAt: null }),
    };
    await this.builds.updateLocked(tx, buildId, next, { status: from, attempt: build.attempt });
    Object.assign(build, next);
    const result = announce && from === 'running' && BUILD_RESULTS.find((status) => status === to);
    if (result) await this.addPendingDownstream(tx, buildId, result);
    if (type && announce)
      await this.webhookOutbox.add(tx, {
        type,
        tenant,
        buildId,
        sequence,
        callbackUrl,
        size: build.size,
        data: () => this.presenter.forWebhook(tx, buildId),
      });
    tx.afterCommit(() => {
      this.log.info('build', { buildId, status: to, attempt: build.attempt, reason: changes.reason ?? undefined });
      if (final) this.events.record('metric.finished', { tenant, status: to });
      if (final) this.events.emit('build.ended', { lane, buildId, jobId, status: to, waited: from === 'queued' });
      else if (to === 'queued') this.events.emit('build.redo', { lane, buildId });
    });
    return true;
  }

  /** Records which downstream jobs are to get a build for this result. `intake/triggers` makes the builds. */
  private async addPendingDownstream(tx: Transaction, id: number, status: BuildResult): Promise<void> {
    const dueAt = this.clock.now();
    const rows = (await this.queries.downstreamJobsOf(tx, id, status)).map(({ jobId, job, number }) => {
      const cause: Cause = { upstream: { id, job, number, status } };
      return { buildId: id, jobId, cause: JSON.stringify(cause), dueAt };
    });
    await this.pendingDownstream.add(tx, rows);
    if (rows.length > 0) tx.afterCommit(() => this.events.emit('downstream.due', {}));
  }

  private async lockOpen(tx: Transaction, { id, buildId }: AttemptRef) {
    const build = await this.builds.lock(tx, buildId);
    const attempt = await this.attempts.lockIfOpen(tx, id);
    return build && attempt && { build, attempt };
  }
}
