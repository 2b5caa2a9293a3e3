import { isSerial } from '../../../jobs/versions/order-of-version';
import { competingReservations } from '../competing-reservations';
import type { Gate } from '../rule';

/** A job that doesn't allow concurrent builds runs one build at a time in the whole fleet. */
export const serialJobGate: Gate = {
  reason: 'job_running',
  objection(lane, snapshot) {
    const { job, version } = lane;
    if (!isSerial(version)) return null;
    if (snapshot.runningByJob.of(job.id).size > 0) return 'its job runs one build at a time, and one is running';
    const other = competingReservations(lane, snapshot).find(({ jobId }) => jobId === job.id);
    return other ? `its job runs one build at a time, and slots are being gathered for build ${other.buildId}` : null;
  },
};
