import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../../builds/job-stats/job-stats.service';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { diskShortfall } from '../../../fleet/controllers/fleet-settings';
import type { ListedCopy, RemovalRequest, CleanupScope } from '../../../jenkins/client/script-calls';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import { Installation } from '../../../platform/database/installation';
import { sizeText } from '../../../platform/text/size-text';
import { counted } from '../../../platform/text/words';
import { ExecutionFilter } from './execution-filter';
import type { StepUpdate, CleanedItem } from '../operation';
import { chooseRemovals, type PlannedRemoval } from './choose-removals';
import { InventoryReader } from '../inventory/inventory-reader';

const REMOVALS_PER_CALL = 100;
const MAX_LISTED_RESULTS = 1000;

const freedBy = (cleaned: CleanedItem[]) => cleaned.reduce((sum, it) => sum + ('bytes' in it ? it.bytes : 0), 0);
const toScriptRemoval = ({
  what,
  name,
  jobId,
  onlyForSpace,
  spareLastSuccess,
  numbers,
}: PlannedRemoval): RemovalRequest => ({
  what,
  name,
  jobId,
  onlyForSpace,
  spareLastSuccess,
  numbers,
});

/** What could go by its age or its job's fate, before each execution is looked at. */
export interface CleanupCandidates {
  removals: PlannedRemoval[];
  copies: ListedCopy[];
  scope: CleanupScope;
  wantedBytes: number;
}

function summaryOf(cleaned: CleanedItem[], dryRun: boolean): string {
  const gone = cleaned.filter((it) => 'bytes' in it);
  const spared = cleaned.length > gone.length ? `; ${cleaned.length - gone.length} spared` : '';
  if (gone.length === 0) return `nothing to remove${spared}`;
  return `${sizeText(freedBy(gone))} ${dryRun ? 'would be' : 'was'} freed by ${counted(gone.length, 'removal')}${spared}`;
}

/** Cleans one controller's disk. The controller itself has the last word on what is ours and what is in use. */
@Injectable()
export class DiskCleaner {
  constructor(
    private readonly fleet: FleetService,
    private readonly inventoryReader: InventoryReader,
    private readonly filter: ExecutionFilter,
    private readonly records: JobStatsService,
    private readonly database: Database,
    private readonly installation: Installation,
    private readonly clock: Clock,
  ) {}

  async findCandidates(controller: Controller): Promise<CleanupCandidates> {
    const { cleanBelow, stopBelow, keepWorkspaces, keepExecutions } = await this.fleet.settings();
    const scope = {
      installationId: this.installation.id,
      keepMs: keepExecutions === 'never' ? null : keepExecutions * 1000,
    };
    const copies = await this.fleet.client(controller).scripts.listCopies(scope);
    const jobs = await this.database.rows<{ id: number; name: string; deletedAt: Date | null }>(
      'SELECT id, name, deletedAt FROM jobs WHERE id IN (?)',
      [[0, ...copies.map(({ jobId }) => jobId)]],
    );
    const held = await this.database.rows<{ jobId: number }>(
      `SELECT jobId FROM attempts WHERE openOn = ?
       UNION SELECT jobId FROM warm_ups WHERE controllerId = ? AND status = 'running'`,
      [controller.id, controller.id],
    );
    const wantedBytes = Math.max(diskShortfall(controller.disk, cleanBelow), diskShortfall(controller.disk, stopBelow));
    const removals = chooseRemovals(copies, {
      jobs: new Map(jobs.map(({ id, name, deletedAt }) => [id, { name, deleted: deletedAt !== null }])),
      activeJobIds: new Set(held.map(({ jobId }) => jobId)),
      keepWorkspaces,
      shortOfSpace: wantedBytes > 0,
    });
    return { removals, copies, scope, wantedBytes };
  }

  /** `report` stores the progress, and says whether to go on. `earlier` is what a leader before this one removed. */
  async clean(
    stale: Controller,
    dryRun: boolean,
    earlier: CleanedItem[],
    report: (advance: StepUpdate) => Promise<boolean>,
  ): Promise<StepUpdate> {
    const controller = await this.inventoryReader.refresh(stale);
    if (!controller.inventory) return { phase: 'skipped', note: 'its user lacks the Overall/Administer permission' };
    const { scope, wantedBytes, ...candidates } = await this.findCandidates(controller);
    const { removals, spared } = await this.filter.apply(controller, candidates);
    const cleaned: CleanedItem[] = [];
    const standing = () => {
      const all = [...(dryRun ? [] : earlier), ...cleaned, ...spared];
      return { note: summaryOf(all, dryRun), progress: { cleaned: all.slice(0, MAX_LISTED_RESULTS) } };
    };
    const isDue = (next?: PlannedRemoval) => next && !(next.onlyForSpace && freedBy(cleaned) >= wantedBytes);
    while (isDue(removals[cleaned.length])) {
      const some = removals.slice(cleaned.length, cleaned.length + REMOVALS_PER_CALL);
      const usedAt = this.clock.now();
      const input = {
        ...scope,
        dryRun,
        removals: some.map(toScriptRemoval),
        wantedBytes: wantedBytes - freedBy(cleaned),
      };
      for (const [index, outcome] of (await this.fleet.client(controller).scripts.remove(input)).entries()) {
        const { what, name, jobId, why, current } = some[index] as PlannedRemoval;
        cleaned.push({ what, name, why, ...outcome });
        if (current && !dryRun && 'bytes' in outcome)
          await this.records.forgetWorkspaces(jobId, { controllerId: controller.id, usedAt });
      }
      if (!(await report(standing()))) return { ...standing(), phase: 'cancelled' };
    }
    if (!dryRun && cleaned.length > 0) await this.inventoryReader.refresh(controller);
    return { ...standing(), phase: 'done' };
  }
}
