import type { FleetSettings } from '../../../fleet/controllers/fleet-settings';
import type { ListedCopy, RemovalRequest } from '../../../jenkins/client/script-calls';
import { warmUpName } from '../../../jenkins/job-xml/copy/checkout-jobs';
import { jobNameKey } from '../../../jenkins/syntax/job-name';

export const OLD_EXECUTIONS = 'they are older than keepExecutions';

export interface CleanupContext {
  jobs: ReadonlyMap<number, { name: string; deleted: boolean }>;
  /** The jobs with a build or a warm-up under way on the controller. */
  activeJobIds: ReadonlySet<number>;
  keepWorkspaces: FleetSettings['keepWorkspaces'];
  shortOfSpace: boolean;
}

/** `current` marks a workspace that the job's next build there would have used. */
export type PlannedRemoval = RemovalRequest & { why: string; current: boolean };

function removalsOf(
  copy: ListedCopy,
  { jobs, activeJobIds, keepWorkspaces, shortOfSpace }: CleanupContext,
): PlannedRemoval[] {
  const { name, jobId, idleMs, hasWorkspace } = copy;
  const job = jobs.get(jobId);
  // A job that we don't know was saved after the backup that the database came from.
  if (!job || copy.busy || activeJobIds.has(jobId)) return [];
  const isWarmUp = name === warmUpName(name, jobId);
  const current = jobNameKey(name) === jobNameKey(isWarmUp ? warmUpName(job.name, jobId) : job.name);
  const remove = (what: RemovalRequest['what'], why: string, rest: Partial<RemovalRequest> = {}) => [
    { what, name, jobId, why, current: current && what === 'workspace', ...rest },
  ];

  // An adopted job keeps its history, which began before the scheduler managed it.
  if (copy.adopted && (job.deleted || !current)) return [];
  if (job.deleted) return remove('copy', 'its job was deleted');
  if (isWarmUp && !(current && hasWorkspace)) return remove('copy', 'its warm-up is over');
  if (!current && !copy.hasExecutions) return remove('copy', 'its job was renamed');
  const hasOld = !isWarmUp && !copy.adopted && (current ? copy.hasOldBesideLastSuccess : copy.hasOld);
  const executions = hasOld ? remove('executions', OLD_EXECUTIONS, { spareLastSuccess: current }) : [];
  if (!hasWorkspace) return executions;
  if (!current) return [...remove('workspace', 'its job was renamed'), ...executions];
  if (keepWorkspaces !== 'never' && idleMs >= keepWorkspaces * 1000)
    return [...remove('workspace', 'it was idle for longer than keepWorkspaces'), ...executions];
  return shortOfSpace
    ? [...executions, ...remove('workspace', 'it was the least recently used', { onlyForSpace: true })]
    : executions;
}

/** What to remove from a controller: first all that is no longer needed, then the least recently used workspaces if space is short. */
export function chooseRemovals(copies: ListedCopy[], context: CleanupContext): PlannedRemoval[] {
  return copies
    .toSorted((a, b) => b.idleMs - a.idleMs)
    .flatMap((copy) => removalsOf(copy, context))
    .sort((a, b) => Number(a.onlyForSpace ?? false) - Number(b.onlyForSpace ?? false));
}
