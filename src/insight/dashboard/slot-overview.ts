import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../../builds/job-stats/job-stats.service';
import { ControllerViews } from '../../fleet/controllers/controller-views';
import type { ControllerDto } from '../../fleet/controllers/controllers.dto';
import type { Caller } from '../../gateway/http/caller';
import { Clock } from '../../platform/database/clock';
import { groupBy } from '../../platform/util/group-by';
import { controllerSummary, type SlotsDto } from './dashboard.dto';
import { DashboardQueries, type SlotHolder } from './dashboard.queries';

export type ControllerSlots = SlotsDto['controllers'][number];

function showHolder(caller: Caller, row: SlotHolder): ControllerSlots['holders'][number] {
  const { id, tenant, job, number, attempt } = row;
  const visible = caller.operator || tenant === caller.tenant;
  return {
    slots: row.slots,
    starting: row.status === 'starting',
    locks: row.locks,
    since: row.since.toISOString(),
    build: visible ? { id, tenant, job, number, attempt, usualMs: meanDurationOf(row.recentDurations) } : null,
  };
}

function showController(controller: ControllerDto, holders: ControllerSlots['holders']): ControllerSlots {
  // The simulator marks the versions of its plugins.
  const simulated = Object.values(controller.plugins ?? {}).some((release) => release.endsWith('.simulated'));
  return { ...controllerSummary.parse(controller), simulated, holders };
}

/** Shows which builds occupy the slots of each controller. */
@Injectable()
export class SlotOverview {
  constructor(
    private readonly views: ControllerViews,
    private readonly queries: DashboardQueries,
    private readonly clock: Clock,
  ) {}

  async read(caller: Caller): Promise<SlotsDto> {
    const [{ items }, rows] = await Promise.all([
      this.views.list(caller, { limit: Infinity, cursor: '' }),
      this.queries.slotHolders(),
    ]);
    const byController = groupBy(rows, ({ controller }) => controller);
    const holdersOf = (name: string) => (byController.get(name) ?? []).map((row) => showHolder(caller, row));
    return {
      now: this.clock.now().toISOString(),
      controllers: items.map((controller) => showController(controller, holdersOf(controller.name))),
    };
  }
}
