import type { Gate } from '../../snapshot/placement-target';

export const jobDisabledGate: Gate = {
  reason: 'job_disabled',
  objection: ({ job }) => (job.disabled ? 'its job is disabled' : null),
};
