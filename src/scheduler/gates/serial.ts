import { isSerial } from '../../jobs/job.entities';
import type { Gate } from '../placement';
import { gatheringBeside } from './gathering';

export const serial: Gate = {
  reason: 'job_running',
  objection(lane, scene) {
    const { job, version } = lane;
    if (!isSerial(version)) return null;
    if (scene.byJob.of(job.id).size > 0) return 'its job runs one build at a time, and one is running';
    const other = gatheringBeside(lane, scene).find(({ jobId }) => jobId === job.id);
    return other ? `its job runs one build at a time, and slots are being gathered for build ${other.buildId}` : null;
  },
};
