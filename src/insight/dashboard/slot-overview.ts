import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../../builds/job-stats/job-stats.service';
import { ControllerViews } from '../../fleet/controllers/controller-views';
import type { ControllerDto } from '../../fleet/controllers/controllers.dto';
import type { Caller } from '../../gateway/http/caller';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { controllerSummary, type SlotsDto } from './dashboard.dto';

interface HolderRow {
  controller: string;
  slots: number;
  status: string;
  locks: number;
  since: Date;
  attempt: number;
  id: number;
  tenant: string;
  job: string;
  number: number;
  recent: string | null;
}

type Shown = SlotsDto['controllers'][number];

function showHolder(caller: Caller, row: HolderRow): Shown['holders'][number] {
  const { id, tenant, job, number, attempt } = row;
  const visible = caller.operator || tenant === caller.tenant;
  return {
    slots: row.slots,
    starting: row.status === 'starting',
    locks: Boolean(row.locks),
    since: row.since.toISOString(),
    build: visible ? { id, tenant, job, number, attempt, usualMs: meanDurationOf(row.recent) } : null,
  };
}

function showController(controller: ControllerDto, holders: Shown['holders']): Shown {
  // The simulator says so in the versions of its plugins.
  const simulated = Object.values(controller.plugins ?? {}).some((release) => release.endsWith('.simulated'));
  return { ...controllerSummary.parse(controller), simulated, holders };
}

/** Which builds hold the slots of each controller. */
@Injectable()
export class SlotOverview {
  constructor(
    private readonly views: ControllerViews,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async read(caller: Caller): Promise<SlotsDto> {
    const [{ items }, rows] = await Promise.all([
      this.views.list(caller, { limit: Infinity, cursor: '' }),
      this.database.rows<HolderRow>(
        `SELECT c.name AS controller, a.slots, a.status, a.locks, COALESCE(a.startedAt, a.createdAt) AS since,
           a.number AS attempt, b.id, b.tenant, j.name AS job, b.number, d.recent
         FROM attempts a FORCE INDEX (open_attempts) STRAIGHT_JOIN builds b ON b.id = a.buildId
           JOIN controllers c ON c.id = a.openOn JOIN jobs j ON j.id = b.jobId LEFT JOIN job_durations d ON d.jobId = b.jobId
         WHERE a.openOn > 0 ORDER BY a.id`,
      ),
    ]);
    const held = groupBy(rows, ({ controller }) => controller);
    const holdersOf = (name: string) => (held.get(name) ?? []).map((row) => showHolder(caller, row));
    return {
      now: this.clock.now().toISOString(),
      controllers: items.map((controller) => showController(controller, holdersOf(controller.name))),
    };
  }
}
