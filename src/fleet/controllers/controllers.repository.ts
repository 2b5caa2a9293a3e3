import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { Controller, type SlotReservation } from './controller.entity';

/** What is read from a controller or concluded from its answers, as opposed to what an operator sets. */
export type ObservedFields = Partial<
  Pick<
    Controller,
    | 'state'
    | 'problem'
    | 'downSince'
    | 'rerunsSuspended'
    | 'session'
    | 'identity'
    | 'version'
    | 'executors'
    | 'otherLoad'
    | 'paused'
    | 'plugins'
    | 'loadedHook'
    | 'disk'
    | 'inventory'
    | 'nodes'
  >
>;

/** The three reasons for which a controller counts as drained. */
export type DrainCauses = Partial<Pick<Controller, 'approved' | 'drain' | 'maintenance'>>;

export type ControllerHealthRow = Pick<
  Controller,
  'id' | 'name' | 'state' | 'problem' | 'downSince' | 'rerunsSuspended'
>;

/**
 * The table `controllers`. Its reads fill only the columns; `FleetService` adds the derived fields. After a write has
 * committed, the caller tells the caches with `FleetService.announceChange`.
 */
@Injectable()
export class ControllersRepository {
  constructor(private readonly database: Database) {}

  allByName(): Promise<Controller[]> {
    return this.database.manager.find(Controller, { order: { nameKey: 'ASC' } });
  }

  allById(tx: Transaction): Promise<Controller[]> {
    return tx.manager.find(Controller, { order: { id: 'ASC' } });
  }

  /** In the order of their names. Raw, as the alerts ask twice a second. */
  healthOfAll(): Promise<ControllerHealthRow[]> {
    return this.database.entities<Controller, ControllerHealthRow>(
      Controller,
      'SELECT id, name, state, problem, downSince, braked FROM controllers ORDER BY nameKey',
    );
  }

  findById(sql: Sql, id: number): Promise<Controller | null> {
    return sql.manager.findOneBy(Controller, { id });
  }

  findByName(name: string): Promise<Controller | null> {
    return this.database.manager.findOneBy(Controller, { nameKey: jobNameKey(name) });
  }

  findOfPool(sql: Sql, pool: string): Promise<Controller[]> {
    return sql.manager.findBy(Controller, { pool });
  }

  countUnapproved(tx: Transaction): Promise<number> {
    return tx.manager.countBy(Controller, { approved: false });
  }

  /** Those of the controllers that are not drained. A drain or a change of their tenants waits for the transaction. */
  shareLockUndrained(tx: Transaction, ids: number[]): Promise<Pick<Controller, 'id' | 'tenants'>[]> {
    return tx.entities(
      Controller,
      'SELECT id, tenants FROM controllers WHERE id IN (?) AND NOT drained LOCK IN SHARE MODE',
      [ids],
    );
  }

  /** Returns the new controller's id. */
  async insert(tx: Transaction, controller: Partial<Controller>): Promise<number> {
    const { identifiers } = await tx.manager.insert(Controller, controller);
    return Number(identifiers[0]?.id);
  }

  async update(tx: Transaction, id: number, changes: Partial<Controller>): Promise<void> {
    await tx.manager.update(Controller, { id }, changes);
  }

  /** Changes nothing if the controller has been given another address or other credentials since it was read. */
  async updateIfRevision(
    sql: Sql,
    { id, revision }: Pick<Controller, 'id' | 'revision'>,
    changes: ObservedFields | Partial<Pick<Controller, 'proposedUrl' | 'installedHook'>>,
  ): Promise<void> {
    await sql.manager.update(Controller, { id, revision }, changes);
  }

  /** Also brings `drained` up to date, from the stored causes, as another transaction may have changed the other two. */
  async setDrainCauses(tx: Transaction, id: number, causes: DrainCauses): Promise<void> {
    await this.update(tx, id, causes);
    await tx.execute(
      'UPDATE controllers SET drained = (NOT approved OR drain IS NOT NULL OR maintenance IS NOT NULL) WHERE id = ?',
      [id],
    );
  }

  setReservation(tx: Transaction, id: number, reservation: SlotReservation | null): Promise<void> {
    return this.update(tx, id, { reservation });
  }

  setForgottenLocks(tx: Transaction, id: number, forgottenLocks: Controller['forgottenLocks']): Promise<void> {
    return this.update(tx, id, { forgottenLocks });
  }

  /** For a restore: a build on any controller may have taken locks in the time that was lost. */
  async doubtLocks(sql: Sql): Promise<void> {
    await sql.manager.update(Controller, { approved: true }, { forgottenLocks: 'unheard' });
  }

  setTenants(tx: Transaction, id: number, tenants: string[]): Promise<void> {
    return this.update(tx, id, { tenants });
  }

  /** `gone` says what became of the controller's pod. */
  markGone(tx: Transaction, id: number, gone: string): Promise<void> {
    return this.update(tx, id, { gone });
  }

  /** Has every controller that is down count as down since `now`. */
  async resetDownSince(sql: Sql, now: Date): Promise<void> {
    await sql.manager.update(Controller, { state: 'down' }, { downSince: now });
  }

  /** The database refuses (`isReferenced`) while an attempt is open on the controller. */
  async delete(id: number): Promise<void> {
    await this.database.manager.delete(Controller, { id });
  }

  /** The database refuses (`isReferenced`) while an attempt is open on the controller. */
  async deleteOfPod(tx: Transaction, pod: string, onlyIfDrained = false): Promise<void> {
    await tx.manager.delete(Controller, { pod, ...(onlyIfDrained && { drain: Not(IsNull()) }) });
  }
}
