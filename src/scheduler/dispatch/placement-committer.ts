import { Injectable } from '@nestjs/common';
import { BuildLifecycle, type NewAttempt } from '../../builds/lifecycle/build-lifecycle';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Placement } from './assign-controller';

function attemptOf({ target, attempt, warm, explanation: placement }: Placement): NewAttempt {
  const { buildId, controllerId, job, slots, workspace, locks } = attempt;
  const { name: controller, url: controllerUrl } = target.controller;
  return { buildId, controllerId, controller, controllerUrl, job, slots, workspace, locks, warm, placement };
}

/** Stores what a round has planned, unless what it planned by has changed. */
@Injectable()
export class PlacementCommitter {
  constructor(
    private readonly fleet: FleetService,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly lanes: LaneHeadCache,
  ) {}

  /** Returns whether the plan held. If not, nothing is stored, and the next round sees the change. */
  async commit(term: Term, snapshot: FleetSnapshot, placements: Placement[]): Promise<boolean> {
    const reserved = snapshot.targets.filter(({ reservation, controller }) => reservation !== controller.reservation);
    if (placements.length + reserved.length === 0) return true;
    return term.transaction(async (tx) => {
      // Under these locks, a pause or a drain that has been answered is never followed by a placement.
      if (
        !(await this.schedulingConfigService.lockIfCurrent(tx, snapshot.config)) ||
        !(await this.stillWilling(tx, placements))
      )
        return false;
      if (!(await this.stillAsRead(tx, placements))) return false;
      for (const placement of placements) if (!(await this.stillFirst(tx, placement))) return false;
      for (const { reservation, controller } of reserved) {
        await tx.update('controllers', { reservation: reservation && JSON.stringify(reservation) }, 'id = ?', [
          controller.id,
        ]);
        tx.afterCommit(() => this.fleet.announceChange(controller.id));
      }
      await this.buildLifecycle.openAttempts(tx, ...placements.map(attemptOf));
      return true;
    });
  }

  private async stillWilling(tx: Transaction, placements: Placement[]): Promise<boolean> {
    const planned = new Map(placements.map(({ target: { controller } }) => [controller.id, controller]));
    if (planned.size === 0) return true;
    const rows = await tx.rows<{ id: number; tenants: string | null }>(
      'SELECT id, tenants FROM controllers WHERE id IN (?) AND NOT drained LOCK IN SHARE MODE',
      [[...planned.keys()]],
    );
    for (const { id, tenants } of rows)
      if ((tenants ?? 'null') === JSON.stringify(planned.get(id)?.tenants)) planned.delete(id);
    for (const id of planned.keys()) tx.afterCommit(() => this.fleet.announceChange(id));
    return planned.size === 0;
  }

  /** The leader may not have heard that a job was renamed or disabled, or that its tenant no longer shares. */
  private async stillAsRead(tx: Transaction, placements: Placement[]): Promise<boolean> {
    const planned = new Map(placements.map(({ request: { job } }) => [job.id, job.name]));
    if (planned.size === 0) return true;
    const jobs = await tx.rows<{ id: number; name: string; shared: number | null }>(
      `SELECT j.id, j.name, t.shared FROM jobs j STRAIGHT_JOIN tenants t ON t.name = j.tenant
       WHERE j.id IN (?) AND NOT j.disabled AND j.deletedAt IS NULL`,
      [[...planned.keys()]],
    );
    const apart = new Set(jobs.filter(({ shared }) => shared === 0).map(({ id }) => id));
    if (placements.some(({ target, request }) => !target.controller.tenants && apart.has(request.job.id))) {
      tx.afterCommit(() => this.fleet.announceChange(0));
      return false;
    }
    for (const { id, name } of jobs) if (planned.get(id) === name) planned.delete(id);
    for (const id of planned.keys()) this.lanes.invalidateJob(id);
    return planned.size === 0;
  }

  /** The leader may not have heard yet of an older build of the group, such as a rerun. */
  private async stillFirst(tx: Transaction, { attempt: { group, buildId } }: Placement): Promise<boolean> {
    if (!group) return true;
    const [older] = await tx.rows<{ lane: string }>(
      "SELECT lane FROM builds FORCE INDEX (by_group) WHERE groupKey = ? AND status = 'queued' AND id < ? LIMIT 1",
      [group.key, buildId],
    );
    if (older) this.lanes.invalidate(older.lane);
    return !older;
  }
}
