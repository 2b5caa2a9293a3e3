import { Injectable } from '@nestjs/common';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { ControllersRepository } from '../../fleet/controllers/controllers.repository';
import { DrainsService } from '../../fleet/controllers/drains.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import { Clock } from '../../platform/database/clock';
import { isReferenced } from '../../platform/database/database-errors';
import { Installation } from '../../platform/database/installation';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import type { PodAction } from './decisions/pod-action';
import type { Pod } from './pod.entity';
import { PodsRepository } from './pods.repository';
import { DRAIN_REASONS, drainerOf, type PodDrainCause, type PoolMember } from './pool';
import { PoolsRepository } from './pools.repository';

const OBSERVE_TIMEOUT_MS = 2000;

/** Stores each change in a pod's life, in a transaction of the leader's term. It never calls Kubernetes. */
@Injectable()
export class PodLifecycle {
  constructor(
    private readonly fleet: FleetService,
    private readonly drains: DrainsService,
    private readonly attempts: AttemptsRepository,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly controllers: ControllersRepository,
    private readonly pools: PoolsRepository,
    private readonly pods: PodsRepository,
    private readonly events: EventCenter,
    private readonly installation: Installation,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns whether anything has changed. */
  async apply(term: Term, member: PoolMember, action: PodAction): Promise<boolean> {
    const { joined } = member;
    if (action.kind === 'fail') await this.recordStartFailure(term, member, action.cause);
    if (action.kind === 'fail' || action.kind === 'retire') return this.retire(term, member);
    if (!joined) return false;
    if (action.kind === 'retireIfEmpty')
      return (await this.isEmpty(joined)) && this.retire(term, member, { onlyIfDrained: true });
    if (action.kind === 'closeAttempts') return this.closeAttempts(term, joined);
    if (action.kind === 'markGone') await this.markGone(term, joined, action.cause);
    if (action.kind === 'markReady') await this.markReady(term, member);
    if (action.kind === 'resume') await this.drain(term, member, null);
    return true;
  }

  async record(term: Term, { name }: Pod, changes: Partial<Pod>): Promise<void> {
    await term.transaction((tx) => this.pods.update(tx, name, changes));
  }

  /** Drains the pod's controller or, with a null cause, resumes it. */
  async drain(term: Term, member: PoolMember, drainCause: PodDrainCause | null): Promise<void> {
    const { joined } = member;
    if (!joined) return;
    const drain = drainCause && { by: drainerOf(member), reason: DRAIN_REASONS[drainCause], deadline: null };
    await term.transaction(async (tx) => {
      await this.drains.setDrainCauses(tx, joined.id, { drain });
      await this.pods.update(tx, member.name, { drainCause });
    });
  }

  async recordStartFailure(term: Term, pod: Pod, cause: string): Promise<void> {
    await term.transaction((tx) => this.pools.countFailedStart(tx, pod, cause, this.clock.now()));
    this.log.warn('a pod failed to start', { pool: pod.pool, pod: pod.name, cause });
  }

  /**
   * Removes the pod's controller, token and row in one transaction, after which the reconciler deletes the pod. A foreign key
   * refuses while an attempt is open on the controller, so no build that was placed meanwhile loses its pod.
   */
  async retire(term: Term, pod: Pod, { onlyIfDrained = false } = {}): Promise<boolean> {
    try {
      await term.transaction(async (tx) => {
        await this.controllers.deleteOfPod(tx, pod.name, onlyIfDrained);
        await this.pods.retire(tx, pod.name, this.clock.now());
      });
    } catch (error) {
      if (isReferenced(error)) return false;
      throw error;
    }
    this.fleet.announceChange(0);
    this.announce('a pod left its pool', pod);
    return true;
  }

  announce(message: string, { pool, name: pod }: Pod): void {
    this.log.info(message, { pool, pod });
    this.events.emit('pool.changed', {});
  }

  private async markReady(term: Term, pod: Pod): Promise<void> {
    await term.transaction(async (tx) => {
      await this.pods.update(tx, pod.name, { readyAt: this.clock.now(), note: null, refusal: null });
      await this.pools.clearFailedStarts(tx, pod);
    });
    this.announce('a pod is ready', pod);
  }

  private async markGone(term: Term, { id }: Controller, gone: string): Promise<void> {
    await term.transaction((tx) => this.controllers.markGone(tx, id, gone));
    this.fleet.announceChange(id);
  }

  /** The controller will never say how its attempts ended, so they don't wait for their `lossTimeout`. */
  private async closeAttempts(term: Term, { id, name, gone }: Controller): Promise<boolean> {
    const closed: boolean[] = [];
    for (const attempt of await this.attempts.findOpen({ controllerIds: [id] })) {
      const ending = { kind: attempt.sentAt ? 'lost' : 'withdrawn', reason: `${name} went down (${gone})` } as const;
      closed.push(await term.transaction((tx) => this.buildLifecycle.closeAttempt(tx, attempt, ending)));
    }
    return closed.includes(true);
  }

  /** The last poll may be seconds old, and someone may have started something there since. */
  private async isEmpty(controller: Controller): Promise<boolean> {
    if (controller.state !== 'up') return false;
    try {
      const { running } = await this.fleet.client(controller).controller.observe(OBSERVE_TIMEOUT_MS);
      return running.every(({ marker }) => marker?.startsWith(warmUpMarkerPrefix(this.installation.id)));
    } catch (error) {
      if (error instanceof JenkinsError) return false;
      throw error;
    }
  }
}
