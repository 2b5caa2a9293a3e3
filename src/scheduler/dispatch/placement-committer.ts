import { Injectable } from '@nestjs/common';
import { BuildLifecycle, type NewAttempt } from '../../builds/lifecycle/build-lifecycle';
import { ControllersRepository } from '../../fleet/controllers/controllers.repository';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import { BacklogQueries } from '../../queue/backlog.queries';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { markerEndingFor } from '../locks/forgotten-locks';
import { LockTaken } from '../locks/locks.repository';
import { LocksService } from '../locks/locks.service';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Placement } from './assign-controller';
import { PlacementQueries } from './placement.queries';

function attemptOf({ target, attempt, warm, resources, explanation: placement }: Placement): NewAttempt {
  const { buildId, controllerId, job, slots, workspace, locks } = attempt;
  const { name: controller, url: controllerUrl } = target.controller;
  const markerEnding = markerEndingFor(attempt.tenant, resources);
  return {
    buildId,
    controllerId,
    controller,
    controllerUrl,
    job,
    slots,
    workspace,
    locks,
    warm,
    placement,
    markerEnding,
  };
}

/**
 * Stores a round's placements and reservations in one transaction, unless the round's snapshot is out of date. Each
 * placement opens an attempt, and the event `build.execute` then wakes `AttemptStarter`.
 */
@Injectable()
export class PlacementCommitter {
  constructor(
    private readonly fleet: FleetService,
    private readonly controllers: ControllersRepository,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly lifecycle: BuildLifecycle,
    private readonly headCache: LaneHeadCache,
    private readonly backlog: BacklogQueries,
    private readonly queries: PlacementQueries,
    private readonly locks: LocksService,
  ) {}

  /** Returns whether the plan was still valid. If not, nothing is stored, and the next round sees the change. */
  async commit(term: Term, snapshot: FleetSnapshot, placements: Placement[]): Promise<boolean> {
    const reserved = snapshot.targets.filter(({ reservation, controller }) => reservation !== controller.reservation);
    if (placements.length + reserved.length === 0) return true;
    const committed = term.transaction(async (tx) => {
      // Under these locks, no build is placed after the API has confirmed a pause or a drain.
      if (!(await this.schedulingConfig.lockIfCurrent(tx, snapshot.config))) return false;
      if (!(await this.lockControllersIfUnchanged(tx, placements))) return false;
      if (!(await this.areJobsUnchanged(tx, placements))) return false;
      for (const placement of placements) if (!(await this.isFirstInGroup(tx, placement))) return false;
      for (const { reservation, controller } of reserved) {
        await this.controllers.setReservation(tx, controller.id, reservation);
        tx.afterCommit(() => this.fleet.announceChange(controller.id));
      }
      await this.lifecycle.openAttempts(tx, ...placements.map(attemptOf));
      for (const { request, resources } of placements)
        if (resources.length > 0) await this.locks.takeForPlacement(tx, request, resources);
      return true;
    });
    return committed.catch((error: unknown) => (error instanceof LockTaken ? false : Promise.reject(error as Error)));
  }

  /** The leader may not have heard that a controller was drained, or was given other tenants. */
  private async lockControllersIfUnchanged(tx: Transaction, placements: Placement[]): Promise<boolean> {
    const planned = new Map(placements.map(({ target: { controller } }) => [controller.id, controller]));
    if (planned.size === 0) return true;
    for (const { id, tenants } of await this.controllers.shareLockUndrained(tx, [...planned.keys()]))
      if (JSON.stringify(tenants) === JSON.stringify(planned.get(id)?.tenants)) planned.delete(id);
    for (const id of planned.keys()) tx.afterCommit(() => this.fleet.announceChange(id));
    return planned.size === 0;
  }

  /**
   * The leader may not have heard that a job was renamed or disabled, or that its tenant no longer shares controllers.
   */
  private async areJobsUnchanged(tx: Transaction, placements: Placement[]): Promise<boolean> {
    const planned = new Map(placements.map(({ request: { job } }) => [job.id, job.name]));
    if (planned.size === 0) return true;
    const jobs = await this.queries.enabledJobs(tx, [...planned.keys()]);
    const ofUnsharedTenants = new Set(jobs.filter(({ shared }) => shared === 0).map(({ id }) => id));
    if (placements.some(({ target, request }) => !target.controller.tenants && ofUnsharedTenants.has(request.job.id))) {
      tx.afterCommit(() => this.fleet.announceChange(0));
      return false;
    }
    for (const { id, name } of jobs) if (planned.get(id) === name) planned.delete(id);
    for (const id of planned.keys()) this.headCache.invalidateJob(id);
    return planned.size === 0;
  }

  /** The leader may not have heard yet of an older build of the group, such as a rerun. */
  private async isFirstInGroup(tx: Transaction, { attempt: { group, buildId } }: Placement): Promise<boolean> {
    if (!group) return true;
    const olderLane = await this.backlog.laneOfOlderInGroup(tx, group.key, buildId);
    if (olderLane !== undefined) this.headCache.invalidate(olderLane);
    return olderLane === undefined;
  }
}
