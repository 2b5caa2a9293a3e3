import { Injectable } from '@nestjs/common';
import type { AttemptWithArtifacts } from '../../../builds/artifacts/artifacts.queries';
import { UnstoredArtifacts } from '../../../builds/artifacts/unstored-artifacts';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import type { PastExecution } from '../../../jenkins/client/history-calls';
import type { ListedCopy } from '../../../jenkins/client/script-calls';
import { Settings } from '../../../platform/config/settings';
import { DAY_MS } from '../../../platform/database/clock';
import { counted } from '../../../platform/text/words';
import type { CleanedItem } from '../operation';
import { OLD_EXECUTIONS, type PlannedRemoval } from './choose-removals';

/** The most executions of one job that a clean-up removes. */
const MAX_EXECUTIONS = 500;

interface FilteredRemovals {
  removals: PlannedRemoval[];
  spared: CleanedItem[];
}

/** Takes out of a clean-up the executions that are kept for ever, and those whose artifacts are in no store. */
@Injectable()
export class ExecutionFilter {
  constructor(
    private readonly fleet: FleetService,
    private readonly unstored: UnstoredArtifacts,
    private readonly settings: Settings,
  ) {}

  async apply(
    controller: Controller,
    candidates: { removals: PlannedRemoval[]; copies: ListedCopy[] },
  ): Promise<FilteredRemovals> {
    const copies = new Map(candidates.copies.map((copy) => [copy.name, copy]));
    const each: FilteredRemovals[] = [];
    for (const removal of candidates.removals) {
      const copy = copies.get(removal.name);
      const removesExecutions = removal.what !== 'workspace' && copy?.hasExecutions;
      each.push(removesExecutions ? await this.narrow(controller, removal, copy) : { removals: [removal], spared: [] });
    }
    return { removals: each.flatMap(({ removals }) => removals), spared: each.flatMap(({ spared }) => spared) };
  }

  /** If an execution of a copy must stay, only the copy's workspace and its other old executions are removed. */
  private async narrow(controller: Controller, removal: PlannedRemoval, copy: ListedCopy): Promise<FilteredRemovals> {
    const { what, name, why } = removal;
    const { keepExecutions, keepExecutionsStated } = await this.fleet.settings();
    const isOlder = ({ endedAt }: PastExecution, ms: number) => copy.listedAt - endedAt >= ms;
    const isOld = (execution: PastExecution) => keepExecutions !== 'never' && isOlder(execution, keepExecutions * 1000);
    const buildsKeptMs = (this.settings.env.JSCHED_KEEP_BUILDS_DAYS ?? Infinity) * DAY_MS;
    const mayRemove = async (execution: PastExecution, attempt: AttemptWithArtifacts | undefined) => {
      if (execution.keepLog || attempt?.keepForever || attempt?.copyStatus === 'pending') return false;
      if (keepExecutionsStated && isOld(execution)) return true;
      // Retention has deleted the execution's build, at an age that an operator set.
      if (execution.marker && !attempt && isOlder(execution, buildsKeptMs)) return true;
      return !(await this.unstored.existIn(execution, attempt));
    };

    const all = await this.fleet.client(controller).history.executions(name);
    const lastSuccess = removal.spareLastSuccess && all.find(({ successful }) => successful);
    const due = all.filter((execution) => what === 'copy' || (isOld(execution) && execution !== lastSuccess)).reverse();
    const attempts = await this.unstored.attemptsOf(due);
    const removable: PastExecution[] = [];
    let kept = 0;
    for (const execution of due) {
      if (what === 'executions' && removable.length >= MAX_EXECUTIONS) break;
      if (await mayRemove(execution, attempts.get(execution.number))) removable.push(execution);
      else kept++;
    }
    if (what === 'copy' && kept === 0)
      return { removals: [{ ...removal, numbers: removable.map(({ number }) => number) }], spared: [] };

    const numbers = removable
      .filter(isOld)
      .slice(0, MAX_EXECUTIONS)
      .map(({ number }) => number);
    const removals: PlannedRemoval[] = [
      ...(what === 'copy' && copy.hasWorkspace ? [{ ...removal, what: 'workspace' as const }] : []),
      ...(numbers.length > 0 ? [{ ...removal, what: 'executions' as const, why: OLD_EXECUTIONS, numbers }] : []),
    ];
    const spared = `${counted(kept, 'execution is', 'executions are')} kept for ever, or for artifacts that are in no store`;
    return { removals, spared: kept > 0 ? [{ what, name, why, spared }] : [] };
  }
}
