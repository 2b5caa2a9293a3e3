import { deleteRun, findRun } from '../model/history';
import type { Item } from '../model/item';
import type { Run } from '../model/run';
import { customWorkspaceOf, isRemovable, isWarmUp, type ManagedJobs } from './managed-jobs';

const IN_USE = { spared: 'it is in use' };

export interface RemoveInput {
  removals: {
    what: string;
    name: string;
    jobId: number;
    onlyForSpace?: boolean;
    spareLastSuccess?: boolean;
    numbers?: number[];
  }[];
  wantedBytes: number;
  dryRun: boolean;
}

type Outcome = { bytes: number; count: number } | { spared: string };

const sum = (sizes: number[]) => sizes.reduce((total, size) => total + size, 0);

function sizeOfRuns({ jenkins }: ManagedJobs, runs: Run[]): number {
  const keys = runs.flatMap((run) => [run.key('run'), run.key('log')]);
  return sum(keys.map((key) => jenkins.storage.get(key)?.length ?? 0));
}

function removeWorkspaces(managed: ManagedJobs, job: Item, dryRun: boolean): Outcome {
  const { items, files, node } = managed.jenkins;
  const directories = managed.workspacesOf(job);
  const isInside = (path: string) => directories.some((directory) => `${path}/`.startsWith(`${directory}/`));
  if (managed.isBusy(job) || node.workspacesInUse.some(isInside)) return IN_USE;
  const others = items.all().filter((each) => !(isWarmUp(each) && managed.jobIdOf(each)));
  if (others.flatMap((each) => customWorkspaceOf(each) ?? []).some(isInside))
    return { spared: "another job's custom workspace is in it" };
  const bytes = sum(directories.map((directory) => files.sizeOf(directory)));
  if (!dryRun) for (const directory of directories) files.remove(directory);
  return { bytes, count: directories.length };
}

function removeExecutions(
  managed: ManagedJobs,
  job: Item,
  numbers: number[],
  spare: boolean,
  dryRun: boolean,
): Outcome {
  const spared = spare && findRun(job, 'lastSuccessfulBuild');
  const runs = job.runs.filter((run) => numbers.includes(run.number) && isRemovable(run) && run !== spared);
  const bytes = sizeOfRuns(managed, runs);
  if (!dryRun) for (const run of runs) deleteRun(run);
  return { bytes, count: runs.length };
}

function removeCopy(managed: ManagedJobs, job: Item, numbers: number[], dryRun: boolean): Outcome {
  if (managed.isBusy(job)) return IN_USE;
  if (!job.runs.every((run) => numbers.includes(run.number) && isRemovable(run)))
    return { spared: 'it has executions that are kept' };
  const workspaces = removeWorkspaces(managed, job, dryRun);
  if ('spared' in workspaces) return workspaces;
  const bytes = workspaces.bytes + sizeOfRuns(managed, job.runs) + JSON.stringify(job.record).length;
  if (!dryRun) managed.jenkins.delete(job);
  return { bytes, count: 1 };
}

/** Plays `groovy/remove.groovy`. Removing takes no time here, so the script's time budget is ignored. */
export function remove(managed: ManagedJobs, { removals, wantedBytes, dryRun }: RemoveInput): Outcome[] {
  const outcomes: Outcome[] = [];
  for (const { what, name, jobId, onlyForSpace, spareLastSuccess = false, numbers = [] } of removals) {
    if (onlyForSpace && sum(outcomes.map((each) => ('bytes' in each ? each.bytes : 0))) >= wantedBytes) break;
    const job = managed.jenkins.items.named(name);
    if (!job || managed.jobIdOf(job) !== jobId) outcomes.push({ spared: 'it is gone, or no longer ours' });
    else if (what === 'workspace') outcomes.push(removeWorkspaces(managed, job, dryRun));
    else if (what === 'copy') outcomes.push(removeCopy(managed, job, numbers, dryRun));
    else outcomes.push(removeExecutions(managed, job, numbers, spareLastSuccess, dryRun));
  }
  return outcomes;
}
