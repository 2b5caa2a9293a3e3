import { Injectable } from '@nestjs/common';
import { TrackRecords } from '../builds/track-records';
import type { Controller } from '../fleet/controller.entity';
import { Fleet } from '../fleet/fleet';
import { shortfall } from '../fleet/fleet-settings';
import type { ListedCopy, Removal, Scope } from '../jenkins/script-calls';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import { Installation } from '../platform/database/installation';
import { sizeText } from '../platform/text/size-text';
import { counted } from '../platform/text/words';
import { ExecutionFilter } from './execution-filter';
import type { Advance, Cleaned } from './operation';
import { chooseRemovals, type Reasoned } from './removals';
import { Surveyor } from './surveyor';

const PER_CALL = 100;
const MOST_LISTED = 1000;

const freedBy = (cleaned: Cleaned[]) => cleaned.reduce((sum, it) => sum + ('bytes' in it ? it.bytes : 0), 0);
const bare = ({ what, name, jobId, onlyForSpace, spareLastSuccess, numbers }: Reasoned): Removal => ({
  what,
  name,
  jobId,
  onlyForSpace,
  spareLastSuccess,
  numbers,
});

/** What could go by its age or its job's fate, before each execution is looked at. */
export interface Candidates {
  removals: Reasoned[];
  copies: ListedCopy[];
  scope: Scope;
  wantedBytes: number;
}

function summaryOf(cleaned: Cleaned[], dryRun: boolean): string {
  const gone = cleaned.filter((it) => 'bytes' in it);
  const spared = cleaned.length > gone.length ? `; ${cleaned.length - gone.length} spared` : '';
  if (gone.length === 0) return `nothing to remove${spared}`;
  return `${sizeText(freedBy(gone))} ${dryRun ? 'would be' : 'was'} freed by ${counted(gone.length, 'removal')}${spared}`;
}

/** Cleans one controller's disk. The controller itself has the last word on what is ours and what is in use. */
@Injectable()
export class Cleaner {
  constructor(
    private readonly fleet: Fleet,
    private readonly surveyor: Surveyor,
    private readonly filter: ExecutionFilter,
    private readonly records: TrackRecords,
    private readonly database: Database,
    private readonly installation: Installation,
    private readonly clock: Clock,
  ) {}

  async candidates(controller: Controller): Promise<Candidates> {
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
    const wantedBytes = Math.max(shortfall(controller.disk, cleanBelow), shortfall(controller.disk, stopBelow));
    const removals = chooseRemovals(copies, {
      jobs: new Map(jobs.map(({ id, name, deletedAt }) => [id, { name, deleted: deletedAt !== null }])),
      held: new Set(held.map(({ jobId }) => jobId)),
      keepWorkspaces,
      shortOfSpace: wantedBytes > 0,
    });
    return { removals, copies, scope, wantedBytes };
  }

  /** `report` stores the progress, and says whether to go on. `earlier` is what a leader before this one removed. */
  async clean(
    stale: Controller,
    dryRun: boolean,
    earlier: Cleaned[],
    report: (advance: Advance) => Promise<boolean>,
  ): Promise<Advance> {
    const controller = await this.surveyor.refresh(stale);
    if (!controller.inventory) return { phase: 'skipped', note: 'its user lacks the Overall/Administer permission' };
    const { scope, wantedBytes, ...candidates } = await this.candidates(controller);
    const { removals, spared } = await this.filter.apply(controller, candidates);
    const cleaned: Cleaned[] = [];
    const standing = () => {
      const all = [...(dryRun ? [] : earlier), ...cleaned, ...spared];
      return { note: summaryOf(all, dryRun), progress: { cleaned: all.slice(0, MOST_LISTED) } };
    };
    const isDue = (next?: Reasoned) => next && !(next.onlyForSpace && freedBy(cleaned) >= wantedBytes);
    while (isDue(removals[cleaned.length])) {
      const some = removals.slice(cleaned.length, cleaned.length + PER_CALL);
      const usedAt = this.clock.now();
      const input = { ...scope, dryRun, removals: some.map(bare), wantedBytes: wantedBytes - freedBy(cleaned) };
      for (const [index, outcome] of (await this.fleet.client(controller).scripts.remove(input)).entries()) {
        const { what, name, jobId, why, current } = some[index] as Reasoned;
        cleaned.push({ what, name, why, ...outcome });
        if (current && !dryRun && 'bytes' in outcome)
          await this.records.forget(jobId, { controllerId: controller.id, usedAt });
      }
      if (!(await report(standing()))) return { ...standing(), phase: 'cancelled' };
    }
    if (!dryRun && cleaned.length > 0) await this.surveyor.refresh(controller);
    return { ...standing(), phase: 'done' };
  }
}
