import type { Gate } from '../rule';

/** A disabled job's builds keep their place, and don't start. */
export const jobDisabledGate: Gate = {
  reason: 'job_disabled',
  objection: ({ job }) => (job.disabled ? 'its job is disabled' : null),
};
