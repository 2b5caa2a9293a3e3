import { Injectable } from '@nestjs/common';
import type { WebhookEventType } from '../../callbacks/webhooks/webhooks.dto';
import { WebhookOutbox } from '../../callbacks/webhooks/webhook-outbox';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { Log } from '../../platform/logging/log';
import { allOf, type Transaction } from '../../platform/database/transaction';
import { BuildPresenter } from './build-presenter';
import { oweDownstream } from './pending-downstream.repository';
import { type AttemptEnding, nextStatusAfter, endingOfEvicted } from './attempt-ending';
import { AttemptMarkers } from './attempt-markers';
import {
  type Attempt,
  type AttemptState,
  type Build,
  type BuildState,
  LOCK_BUILDS,
  LOCK_OPEN_ATTEMPTS,
} from './attempt.entity';
import { type BuildStatus, isFinal, type BuildResult, BUILD_RESULTS, TRANSITIONS } from './status';

export type NewAttempt = Pick<Attempt, 'buildId' | 'controllerId' | 'controller' | 'controllerUrl' | 'job' | 'slots'> &
  Partial<Pick<Attempt, 'placement' | 'warm' | 'workspace' | 'locks'>>;
type AttemptRef = Pick<Attempt, 'id' | 'buildId'>;
/** What has been found out about an attempt's execution. */
export type ExecutionUpdate = Partial<
  Pick<
    Attempt,
    | 'session'
    | 'queueId'
    | 'executionNumber'
    | 'outcome'
    | 'commitId'
    | 'repository'
    | 'branch'
    | 'reason'
    | 'cutShort'
    | 'takenBack'
  >
>;

interface Termination {
  reason: string;
  cancelled: boolean;
  unannounced?: string;
}

const ANNOUNCED: Partial<Record<BuildStatus, WebhookEventType>> = {
  running: 'build.started',
  queued: 'build.requeued',
};

/**
 * Every step in the life of a build. Each locks the build and looks again, so it can be repeated, and of two that race
 * the second changes nothing. They return whether they took effect.
 */
@Injectable()
export class BuildLifecycle {
  constructor(
    private readonly webhookOutbox: WebhookOutbox,
    private readonly views: BuildPresenter,
    private readonly events: EventCenter,
    private readonly attemptMarkers: AttemptMarkers,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Opens attempts, which take their slots. They are started by their ids, which rise in the order given. */
  async openAttempts(tx: Transaction, ...attempts: NewAttempt[]): Promise<void> {
    const rows = await allOf(attempts.map((attempt) => this.open(tx, attempt)));
    await tx.add(
      'attempts',
      rows.filter((row) => row !== null),
    );
  }

  /** True at most once for an attempt. Only then may its trigger leave. */
  async claimTrigger(
    tx: Transaction,
    ref: AttemptRef,
    session: string | null,
    sentAt = this.clock.now(),
  ): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (!open || open.attempt.sentAt) return false;
    if (!open.build.stopReason) {
      const sinceSlotMs = sentAt.getTime() - open.attempt.createdAt.getTime();
      tx.afterCommit(() => this.events.record('did.trigger', { sinceSlotMs }));
      await tx.set('attempts', ref.id, { sentAt, session });
      return true;
    }
    await this.closeAttempt(tx, ref, { kind: 'withdrawn', reason: open.build.stopReason });
    return false;
  }

  /** The claim made at `sentAt` started nothing. If it never committed, the next leader may have made its own. */
  async closeUnsentTrigger(tx: Transaction, ref: AttemptRef, sentAt: Date, reason: string): Promise<boolean> {
    const claimedAt = (await this.lockOpen(tx, ref))?.attempt.sentAt;
    return (
      claimedAt?.getTime() === sentAt.getTime() && this.closeAttempt(tx, ref, { kind: 'refused', reason, last: false })
    );
  }

  async updateAttempt(tx: Transaction, ref: AttemptRef, sighting: ExecutionUpdate): Promise<boolean> {
    if (!(await this.lockOpen(tx, ref))) return false;
    await tx.set('attempts', ref.id, sighting);
    return true;
  }

  async markRunning(tx: Transaction, ref: AttemptRef, sighting: ExecutionUpdate): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (open?.attempt.status !== 'starting' || !open.attempt.sentAt) return false;
    await this.begin(tx, open.build, open.attempt, sighting);
    return true;
  }

  /** Closes an attempt, which frees its slots, and ends its build or queues it again. */
  async closeAttempt(
    tx: Transaction,
    ref: AttemptRef,
    given: AttemptEnding,
    sighting: ExecutionUpdate = {},
  ): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (!open) return false;
    const { build, attempt } = open;
    // A result that is known outweighs the loss of the controller that gave it.
    const known: AttemptEnding =
      given.kind === 'lost' && attempt.outcome ? { kind: 'result', result: attempt.outcome } : given;
    const ending = attempt.cutShort && !build.stopReason ? endingOfEvicted(known, attempt.controller) : known;
    // Whoever decided on the ending may have seen the attempt a step earlier.
    if (ending.kind !== 'refused' && (ending.kind === 'withdrawn') === Boolean(attempt.sentAt)) return false;
    if (ending.kind === 'refused' && attempt.status === 'running') return false;
    if (known.kind === 'result' && attempt.status === 'starting') await this.begin(tx, build, attempt, sighting);

    const lost =
      ending.kind === 'lost'
        ? await tx.rows("SELECT id FROM attempts WHERE buildId = ? AND status = 'lost'", [build.id])
        : [];
    const fate = nextStatusAfter(ending, build, lost.length);
    const closed = {
      ...sighting,
      status: fate.attempt,
      reason: ending.reason ?? null,
      openOn: null,
      finishedAt: this.clock.now(),
    };
    await tx.set('attempts', attempt.id, closed);
    // A build that has never run keeps its deadline; a rerun gets the full time again.
    const waitsSince = build.startedAt || fate.attempt === 'lost' ? this.clock.now() : build.createdAt;
    const expiresAt =
      fate.build === 'queued' && build.waitTimeout ? new Date(waitsSince.getTime() + build.waitTimeout * 1000) : null;
    await this.transition(tx, build, fate.build, { reason: fate.reason, expiresAt });
    if (fate.build === 'queued') tx.afterCommit(() => this.events.record('did.requeue', { cause: fate.attempt }));
    return true;
  }

  /** Ends a waiting build at once. For any other the request is stored, and the leader carries it out. */
  async stop(tx: Transaction, buildId: number, reason: string): Promise<boolean> {
    const build = await this.lock(tx, buildId);
    if (!build || isFinal(build.status)) return false;
    if (build.status === 'queued') return this.transition(tx, build, 'aborted', { reason, stopReason: reason });
    await tx.update('builds', { stopReason: build.stopReason ?? reason }, 'id = ?', [buildId]);
    const [attempt] = await tx.rows<Attempt>('SELECT * FROM attempts WHERE buildId = ? AND number = ?', [
      buildId,
      build.attempt,
    ]);
    if (!attempt) return false;
    if (!attempt.sentAt) return this.closeAttempt(tx, attempt, { kind: 'withdrawn', reason });
    tx.afterCommit(() => this.events.emit('build.stopping', { buildId, controllerId: attempt.controllerId }));
    return true;
  }

  /**
   * Ends a build from any state, by the fewest steps, with its result if that is known. An execution that it still has is then stopped as a stale one.
   * `unannounced` is why its webhooks are left out.
   */
  async terminate(tx: Transaction, buildId: number, { reason, cancelled, unannounced }: Termination): Promise<boolean> {
    const build = await this.lock(tx, buildId);
    if (!build || isFinal(build.status)) return false;
    const [ran] = await tx.rows<{ outcome: BuildResult }>(
      'SELECT outcome FROM attempts WHERE buildId = ? AND number = ? AND outcome IS NOT NULL AND NOT moving',
      [buildId, build.attempt],
    );
    await tx.execute(
      `UPDATE attempts SET status = COALESCE(outcome, IF(sentAt IS NULL, 'withdrawn', 'lost')), reason = ?, openOn = NULL,
         finishedAt = ? WHERE buildId = ? AND number = ? AND openOn IS NOT NULL`,
      [reason, this.clock.now(), buildId, build.attempt],
    );
    const stopReason = build.stopReason ?? (cancelled ? reason : null);
    const told = `${stopReason ?? reason}${unannounced ? `. No webhook tells of it: ${unannounced}` : ''}`;
    const result = build.status === 'running' && !unannounced ? ran?.outcome : undefined;
    return this.transition(
      tx,
      build,
      result ?? (stopReason ? 'aborted' : 'error'),
      { reason: told, stopReason },
      !unannounced,
    );
  }

  /** Takes an attempt off its controller, if its build may run again. It is queued only once its execution has stopped. */
  async evict(tx: Transaction, ref: AttemptRef): Promise<boolean> {
    const open = await this.lockOpen(tx, ref);
    if (!open || open.attempt.moving || open.attempt.outcome) return false;
    const { buildId, controllerId, controller, sentAt } = open.attempt;
    if (!sentAt) return this.closeAttempt(tx, ref, { kind: 'withdrawn', reason: `${controller} was drained` });
    if (open.build.onLoss === 'never') return false;
    tx.afterCommit(() => this.events.emit('build.stopping', { buildId, controllerId }));
    return tx.update('attempts', { moving: true }, 'id = ?', [ref.id]);
  }

  /** Ends the build only if it waits. */
  async dismiss(tx: Transaction, buildId: number, reason: string): Promise<boolean> {
    const build = await this.lock(tx, buildId);
    return build?.status === 'queued' && this.transition(tx, build, 'aborted', { reason, stopReason: reason });
  }

  /** Puts a waiting build in the lane of another priority, where it stands by its age. */
  async changePriority(tx: Transaction, buildId: number, to: Pick<Build, 'priority' | 'lane'>): Promise<boolean> {
    const build = await this.lock(tx, buildId);
    if (build?.status !== 'queued') return false;
    await tx.update('builds', { ...to, hot: false }, 'id = ?', [buildId]);
    tx.afterCommit(() => this.events.emit('build.moved', { from: build.lane, lane: to.lane, buildId }));
    return true;
  }

  async expire(tx: Transaction, buildId: number): Promise<boolean> {
    const build = await this.lock(tx, buildId);
    return build?.status === 'queued' && this.isOverdue(build) && this.endOverdue(tx, build);
  }

  private async open(tx: Transaction, attempt: NewAttempt): Promise<object | null> {
    const { buildId, controllerId } = attempt;
    const build = await this.lock(tx, buildId);
    if (build?.status !== 'queued') return null;
    if (this.isOverdue(build)) {
      // The sweep ends those for which this transaction has no room.
      if (tx.isFull) return null;
      tx.countBytes(build.tenant, build.size);
      await this.endOverdue(tx, build);
      return null;
    }
    const number = build.attempt + 1;
    await this.transition(tx, build, 'starting', { attempt: number, reason: null, expiresAt: null });
    const marker = this.attemptMarkers.create(buildId, number);
    const { jobId, versionId } = build;
    tx.afterCommit(() => this.events.emit('build.execute', { buildId }));
    const createdAt = this.clock.now();
    return { ...attempt, jobId, versionId, number, marker, openOn: controllerId, status: 'starting', createdAt };
  }

  private isOverdue({ expiresAt }: BuildState): boolean {
    return expiresAt !== null && expiresAt <= this.clock.now();
  }

  private endOverdue(tx: Transaction, build: BuildState): Promise<boolean> {
    return this.transition(tx, build, 'expired', {
      reason: `it waited longer than the job's waitTimeout of ${build.waitTimeout} s`,
    });
  }

  /** An execution begins within milliseconds of its trigger, however much later we see it. */
  private async begin(
    tx: Transaction,
    build: BuildState,
    { id, sentAt }: AttemptState,
    sighting: ExecutionUpdate,
  ): Promise<void> {
    await tx.set('attempts', id, { ...sighting, status: 'running', reason: null, startedAt: sentAt });
    if (sentAt && !build.startedAt) {
      const waitedMs = sentAt.getTime() - build.createdAt.getTime();
      tx.afterCommit(() => this.events.record('did.start', { waitedMs }));
    }
    await this.transition(tx, build, 'running', { startedAt: build.startedAt ?? sentAt });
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
    const type = final ? (`build.${to}` as WebhookEventType) : ANNOUNCED[to];
    const sequence = build.sequence + (type ? 1 : 0);
    const next = {
      ...changes,
      status: to,
      sequence,
      hot: false,
      ...(final && { finishedAt: this.clock.now(), expiresAt: null }),
    };
    await tx.set('builds', buildId, next, { status: from, attempt: build.attempt });
    Object.assign(build, next);
    const result = announce && from === 'running' && BUILD_RESULTS.find((status) => status === to);
    if (result && (await oweDownstream(tx, buildId, result, this.clock.now())))
      tx.afterCommit(() => this.events.emit('downstream.due', {}));
    if (type && announce)
      await this.webhookOutbox.add(tx, {
        type,
        tenant,
        buildId,
        sequence,
        callbackUrl,
        size: build.size,
        data: () => this.views.forWebhook(tx, buildId),
      });
    tx.afterCommit(() => {
      this.log.info('build', { buildId, status: to, attempt: build.attempt, reason: changes.reason ?? undefined });
      if (final) this.events.record('did.finish', { tenant, status: to });
      if (final) this.events.emit('build.ended', { lane, buildId, jobId, status: to, waited: from === 'queued' });
      else if (to === 'queued') this.events.emit('build.redo', { lane, buildId });
    });
    return true;
  }

  private async lock(tx: Transaction, id: number): Promise<BuildState | undefined> {
    return (await tx.rowsFor<BuildState>(LOCK_BUILDS, 'id', id))[0];
  }

  private async lockOpen(tx: Transaction, { id, buildId }: AttemptRef) {
    const build = await this.lock(tx, buildId);
    const [attempt] = await tx.rowsFor<AttemptState>(LOCK_OPEN_ATTEMPTS, 'id', id);
    return build && attempt && { build, attempt };
  }
}
