import { jobNameKey } from '../../../jenkins/syntax/job-name';
import type { Filter } from '../rule';

/**
 * A controller has one copy under each job name, and Jenkins reads the copy as a build runs. So the copy can't be
 * replaced by another version while a build still needs it.
 */
export const jobCopyInUseFilter: Filter = {
  reason: 'other_version',
  objection({ running }, { job, version }) {
    const inUse = running.some(
      (other) =>
        other.versionId !== version.id &&
        (other.readsCopy || other.jobId !== job.id) &&
        jobNameKey(other.job) === jobNameKey(job.name),
    );
    return inUse ? 'is running another version of the job' : null;
  },
};
