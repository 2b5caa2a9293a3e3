import { Injectable } from '@nestjs/common';
import { Builds } from '../builds/builds';
import { Lifecycle } from '../builds/lifecycle';
import { EventCenter } from '../events/event-center';
import type { Controller } from '../fleet/controller.entity';
import { Drains } from '../fleet/drains';
import { Fleet } from '../fleet/fleet';
import { JenkinsError } from '../jenkins/jenkins-error';
import { warmUpPrefix } from '../jenkins/marker';
import { Clock } from '../platform/database/clock';
import { Installation } from '../platform/database/installation';
import { Log } from '../platform/logging/log';
import { isReferenced } from '../platform/database/sql';
import type { Term } from '../platform/leadership/term';
import type { Fate } from './fate';
import { drainerOf, type Member, type PodRow, type Pool } from './pool';
import { RetiredPods } from './retired-pods';

const ASK_MS = 2000;

/** Stores each step in a pod's life, under the leader's epoch. None of them calls Kubernetes. */
@Injectable()
export class PodMoves {
  constructor(
    private readonly fleet: Fleet,
    private readonly drains: Drains,
    private readonly builds: Builds,
    private readonly lifecycle: Lifecycle,
    private readonly retired: RetiredPods,
    private readonly events: EventCenter,
    private readonly installation: Installation,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns whether anything has changed. */
  async follow(term: Term, pool: Pool, member: Member, fate: Fate): Promise<boolean> {
    const { joined } = member;
    if (fate.step === 'fail') await this.strike(term, pool, member, fate.cause);
    if (fate.step === 'fail' || fate.step === 'retire') return this.retire(term, member);
    if (!joined) return false;
    if (fate.step === 'release') return (await this.isEmpty(joined)) && this.retire(term, member, 'drained');
    if (fate.step === 'settle') return this.settle(term, joined);
    if (fate.step === 'lose') await this.lose(term, joined, fate.cause);
    if (fate.step === 'ready') await this.ready(term, member);
    if (fate.step === 'resume') await this.drain(term, member, null);
    return true;
  }

  async record(term: Term, { name }: PodRow, changes: Partial<PodRow>): Promise<void> {
    await term.transaction((tx) => tx.update('pods', changes, 'name = ?', [name]));
  }

  /** Null lifts it. */
  async drain(term: Term, member: Member, reason: string | null): Promise<void> {
    const { joined } = member;
    const drain = reason === null ? null : { by: drainerOf(member), reason, deadline: null };
    if (joined) await term.transaction((tx) => this.drains.set(tx, joined.id, { drain }));
  }

  /** Pods that were started together fail as one. One of an earlier template says nothing about the present. */
  async strike(term: Term, pool: Pool, row: PodRow, cause: string): Promise<void> {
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
  async retire(term: Term, row: PodRow, onlyIf?: 'drained'): Promise<boolean> {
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
    this.fleet.changed(0);
    this.tell('a pod left its pool', row);
    return true;
  }

  tell(message: string, { pool, name: pod }: PodRow): void {
    this.log.info(message, { pool, pod });
    this.events.emit('pool.changed', {});
  }

  private async ready(term: Term, row: PodRow): Promise<void> {
    await term.transaction(async (tx) => {
      await tx.update('pods', { readyAt: this.clock.now(), note: null, refusal: null }, 'name = ?', [row.name]);
      await tx.update('pools', { strikes: 0, failure: null }, 'name = ? AND revision = ?', [row.pool, row.revision]);
    });
    this.tell('a pod is ready', row);
  }

  private async lose(term: Term, { id }: Controller, gone: string): Promise<void> {
    await term.transaction((tx) => tx.update('controllers', { gone }, 'id = ?', [id]));
    this.fleet.changed(id);
  }

  /** Nothing will ever say what became of these, so they don't wait for their `lossTimeout`. */
  private async settle(term: Term, { id, name, gone }: Controller): Promise<boolean> {
    const closed: boolean[] = [];
    for (const attempt of await this.builds.openAttempts({ controllerIds: [id] })) {
      const ending = { kind: attempt.sentAt ? 'lost' : 'withdrawn', reason: `${name} went down (${gone})` } as const;
      closed.push(await term.transaction((tx) => this.lifecycle.close(tx, attempt, ending)));
    }
    return closed.includes(true);
  }

  /** The last poll may be seconds old, and someone may have started something there since. */
  private async isEmpty(controller: Controller): Promise<boolean> {
    if (controller.state !== 'up') return false;
    try {
      const { running } = await this.fleet.client(controller).controller.observe(ASK_MS);
      return running.every(({ marker }) => marker?.startsWith(warmUpPrefix(this.installation.id)));
    } catch (error) {
      if (error instanceof JenkinsError) return false;
      throw error;
    }
  }
}
