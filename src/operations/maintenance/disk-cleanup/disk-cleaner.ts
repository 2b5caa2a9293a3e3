import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../../builds/job-stats/job-stats.service';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { diskShortfall } from '../../../fleet/controllers/fleet-settings';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import type { CleanupScope, ListedCopy, RemovalRequest } from '../../../jenkins/client/script-calls';
import { Clock } from '../../../platform/database/clock';
import { Installation } from '../../../platform/database/installation';
import { sizeText } from '../../../platform/text/size-text';
import { counted } from '../../../platform/text/words';
import { InventoryReader } from '../inventory/inventory-reader';
import type { CleanedItem, StepUpdate } from '../operation';
import { chooseRemovals, type PlannedRemoval } from './choose-removals';
import { DiskCleanupQueries } from './disk-cleanup.queries';
import { ExecutionFilter } from './execution-filter';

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

/** What could be removed for its age, or because its job was deleted or renamed. `ExecutionFilter` narrows it down. */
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

/** Cleans one controller's disk. A script on the controller checks again, under Jenkins' locks, that each thing is ours and unused. */
@Injectable()
export class DiskCleaner {
  constructor(
    private readonly fleet: FleetService,
    private readonly inventoryReader: InventoryReader,
    private readonly filter: ExecutionFilter,
    private readonly jobStats: JobStatsService,
    private readonly queries: DiskCleanupQueries,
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
    const jobs = await this.queries.jobsById(copies.map(({ jobId }) => jobId));
    const activeJobIds = await this.queries.jobIdsActiveOn(controller.id);
    const wantedBytes = Math.max(diskShortfall(controller.disk, cleanBelow), diskShortfall(controller.disk, stopBelow));
    const removals = chooseRemovals(copies, {
      jobs,
      activeJobIds,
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
    report: (update: StepUpdate) => Promise<boolean>,
  ): Promise<StepUpdate> {
    const controller = await this.inventoryReader.refresh(stale);
    if (!controller.inventory) return { phase: 'skipped', note: 'its user lacks the Overall/Administer permission' };
    const { scope, wantedBytes, ...candidates } = await this.findCandidates(controller);
    const { removals, spared } = await this.filter.apply(controller, candidates);
    const cleaned: CleanedItem[] = [];
    const updateSoFar = () => {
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
          await this.jobStats.forgetWorkspaces(jobId, { controllerId: controller.id, usedAt });
      }
      if (!(await report(updateSoFar()))) return { ...updateSoFar(), phase: 'cancelled' };
    }
    if (!dryRun && cleaned.length > 0) await this.inventoryReader.refresh(controller);
    return { ...updateSoFar(), phase: 'done' };
  }
}
