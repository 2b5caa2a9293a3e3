import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { BackoffsRepository } from './backoffs.repository';
import type { Controller } from './controller.entity';
import type { DrainBody } from './controllers.dto';
import { ControllersRepository, type DrainCauses } from './controllers.repository';
import { FleetService } from './fleet.service';

/** Why a controller is drained, in words that follow its name. */
export function whyDrained({ approved, drain, maintenance }: Required<DrainCauses>): string {
  if (!approved) return "awaits an operator's approval";
  if (drain?.reason) return `is drained: ${drain.reason}`;
  return maintenance ? `is drained for maintenance (operation ${maintenance.operationId})` : 'is drained';
}

/** Drains, resumes and approves controllers. A drain, an operation and a missing approval each keep builds away, and are lifted separately. */
@Injectable()
export class DrainsService {
  constructor(
    private readonly fleet: FleetService,
    private readonly database: Database,
    private readonly controllers: ControllersRepository,
    private readonly backoffs: BackoffsRepository,
    private readonly clock: Clock,
  ) {}

  /** Draining again replaces the reason and the deadline. */
  drain({ name: by }: Caller, name: string, { reason, deadline }: DrainBody): Promise<void> {
    return this.change(name, (tx, { id }) =>
      this.setDrainCauses(tx, id, { drain: { by, reason, deadline: this.deadlineIn(deadline) } }),
    );
  }

  /** Also ends the controller's backoffs. */
  resume(name: string): Promise<void> {
    return this.change(name, async (tx, { id, approved, drain, maintenance }) => {
      if (!approved) throw new Problem(409, 'not_approved', `The controller "${name}" has yet to be approved.`);
      if (maintenance && !drain) {
        const detail = `Operation ${maintenance.operationId} has drained "${name}". Wait for it, or cancel it.`;
        throw new Problem(409, 'in_maintenance', detail);
      }
      await this.setDrainCauses(tx, id, { drain: null });
      await this.backoffs.deleteOfController(tx, id);
    });
  }

  approve(name: string): Promise<void> {
    return this.change(name, (tx, { id }) => this.setDrainCauses(tx, id, { approved: true }));
  }

  deadlineIn(seconds: number | null): string | null {
    return seconds === null ? null : this.clock.in(seconds * 1000).toISOString();
  }

  async setDrainCauses(tx: Transaction, id: number, causes: DrainCauses): Promise<void> {
    await this.controllers.setDrainCauses(tx, id, causes);
    tx.afterCommit(() => this.fleet.announceChange(id));
  }

  private async change(name: string, work: (tx: Transaction, controller: Controller) => Promise<void>): Promise<void> {
    const controller = await this.fleet.readByName(name);
    await this.database.transaction((tx) => work(tx, controller));
  }
}
