import { endOf, isAdopted, type ManagedJobs } from './managed-jobs';

/** Plays `groovy/list-copies.groovy`. */
export function listCopies(ours: ManagedJobs): object[] {
  const { items, files, life } = ours.jenkins;
  return items.all().flatMap((job) => {
    const jobId = ours.jobIdOf(job);
    if (!jobId) return [];
    const workspaces = ours.workspacesOf(job);
    const last = job.runs.at(-1);
    const usedAt = Math.max(last ? endOf(last) : 0, ...workspaces.map((path) => files.enteredAt(path)));
    return {
      name: job.fullName,
      jobId,
      adopted: isAdopted(job),
      busy: ours.isBusy(job),
      listedAt: life.now(),
      idleMs: Math.max(0, life.now() - usedAt),
      hasWorkspace: workspaces.length > 0,
      hasExecutions: last !== undefined,
      hasOld: ours.oldRunsOf(job, false).length > 0,
      hasOldBesideLastSuccess: ours.oldRunsOf(job, true).length > 0,
    };
  });
}
