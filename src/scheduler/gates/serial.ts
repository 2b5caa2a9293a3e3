import { isSerial } from '../../jobs/job.entities';
import type { Gate } from '../placement';

export const serial: Gate = {
  reason: 'job_running',
  objection: ({ job, version }, scene) =>
    isSerial(version) && scene.byJob.of(job.id).size > 0
      ? 'its job runs one build at a time, and one is running'
      : null,
};
