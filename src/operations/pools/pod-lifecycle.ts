import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { DrainsService } from '../../fleet/controllers/drains.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import { Log } from '../../platform/logging/log';
import { isReferenced } from '../../platform/database/database-errors';
import type { Term } from '../../platform/leadership/term';
import type { PodAction } from './decisions/pod-action';
import { drainerOf, type PoolMember, type Pod, type PoolState } from './pool';
import { RetiredPods } from './retired-pods';

const OBSERVE_TIMEOUT_MS = 2000;

/** Stores each step in a pod's life, under the leader's epoch. None of them calls Kubernetes. */
@Injectable()
export class PodLifecycle {
  constructor(
    private readonly fleet: FleetService,
    private readonly drains: DrainsService,
    private readonly builds: BuildsRepository,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly retired: RetiredPods,
    private readonly events: EventCenter,
    private readonly installation: Installation,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns whether anything has changed. */
  async apply(term: Term, pool: PoolState, member: PoolMember, fate: PodAction): Promise<boolean> {
    const { joined } = member;
    if (fate.step === 'fail') await this.recordStartFailure(term, pool, member, fate.cause);
    if (fate.step === 'fail' || fate.step === 'retire') return this.retire(term, member);
    if (!joined) return false;
    if (fate.step === 'release') return (await this.isEmpty(joined)) && this.retire(term, member, 'drained');
    if (fate.step === 'settle') return this.closeAttempts(term, joined);
    if (fate.step === 'lose') await this.markGone(term, joined, fate.cause);
    if (fate.step === 'ready') await this.markReady(term, member);
    if (fate.step === 'resume') await this.drain(term, member, null);
    return true;
  }

  async record(term: Term, { name }: Pod, changes: Partial<Pod>): Promise<void> {
    await term.transaction((tx) => tx.update('pods', changes, 'name = ?', [name]));
  }

  /** Null lifts it. */
  async drain(term: Term, member: PoolMember, reason: string | null): Promise<void> {
    const { joined } = member;
    const drain = reason === null ? null : { by: drainerOf(member), reason, deadline: null };
    if (joined) await term.transaction((tx) => this.drains.setDrainCauses(tx, joined.id, { drain }));
  }

  /** Pods that were started together fail as one. One of an earlier template says nothing about the present. */
  async recordStartFailure(term: Term, pool: PoolState, row: Pod, cause: string): Promise<void> {
    await term.transaction((tx) =>
      tx.execute(
        `UPDATE pools SET strikes = strikes + 1, failure = ?, failedAt = ?
         WHERE name = ? AND revision = ? AND (failedAt IS NULL OR failedAt <= ?)`,
        [cause, this.clock.now(), pool.name, row.revision, row.createdAt],
      ),
    );
    this.log.warn('a pod failed to start', { pool: row.pool, pod: row.name, cause });
  }

  /**
   * Takes its controller, its token and its row away in one, after which the pod is deleted. The database
   * refuses while an attempt is open there, so no build that was placed meanwhile loses its pod.
   */
  async retire(term: Term, row: Pod, onlyIf?: 'drained'): Promise<boolean> {
    try {
      await term.transaction(async (tx) => {
        await tx.execute(`DELETE FROM controllers WHERE pod = ? ${onlyIf ? 'AND drain IS NOT NULL' : ''}`, [row.name]);
        await tx.execute('DELETE FROM pods WHERE name = ?', [row.name]);
        await this.retired.add(tx, row.name);
      });
    } catch (error) {
      if (isReferenced(error)) return false;
      throw error;
    }
    this.fleet.announceChange(0);
    this.announce('a pod left its pool', row);
    return true;
  }

  announce(message: string, { pool, name: pod }: Pod): void {
    this.log.info(message, { pool, pod });
    this.events.emit('pool.changed', {});
  }

  private async markReady(term: Term, row: Pod): Promise<void> {
    await term.transaction(async (tx) => {
      await tx.update('pods', { readyAt: this.clock.now(), note: null, refusal: null }, 'name = ?', [row.name]);
      await tx.update('pools', { strikes: 0, failure: null }, 'name = ? AND revision = ?', [row.pool, row.revision]);
    });
    this.announce('a pod is ready', row);
  }

  private async markGone(term: Term, { id }: Controller, gone: string): Promise<void> {
    await term.transaction((tx) => tx.update('controllers', { gone }, 'id = ?', [id]));
    this.fleet.announceChange(id);
  }

  /** Nothing will ever say what became of these, so they don't wait for their `lossTimeout`. */
  private async closeAttempts(term: Term, { id, name, gone }: Controller): Promise<boolean> {
    const closed: boolean[] = [];
    for (const attempt of await this.builds.openAttempts({ controllerIds: [id] })) {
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
