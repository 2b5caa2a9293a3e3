import { jobNameKey } from '../../../jenkins/syntax/job-name';
import type { Filter } from '../../snapshot/placement-target';

/** A controller holds one copy under a name, and Jenkins reads it as a build runs. */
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
