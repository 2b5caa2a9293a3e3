import { endOf, isAdopted, type ManagedJobs } from './managed-jobs';

/** Plays `groovy/list-copies.groovy`. */
export function listCopies(managed: ManagedJobs): object[] {
  const { items, files, lifetime } = managed.jenkins;
  return items.all().flatMap((job) => {
    const jobId = managed.jobIdOf(job);
    if (!jobId) return [];
    const workspaces = managed.workspacesOf(job);
    const last = job.runs.at(-1);
    const usedAt = Math.max(last ? endOf(last) : 0, ...workspaces.map((path) => files.enteredAt(path)));
    return {
      name: job.fullName,
      jobId,
      adopted: isAdopted(job),
      busy: managed.isBusy(job),
      listedAt: lifetime.now(),
      idleMs: Math.max(0, lifetime.now() - usedAt),
      hasWorkspace: workspaces.length > 0,
      hasExecutions: last !== undefined,
      hasOld: managed.oldRunsOf(job, false).length > 0,
      hasOldBesideLastSuccess: managed.oldRunsOf(job, true).length > 0,
    };
  });
}
