import type { Gate } from '../rule';

/** No build starts while its job, its tenant or the fleet is paused. */
export const dispatchPausedGate: Gate = {
  reason: 'paused',
  objection({ tenant, job }, { config }) {
    const pause = config.pauseFor(tenant, job.id);
    if (!pause) return null;
    const subject = pause.jobId ? 'its job' : pause.tenant ? 'its tenant' : 'the fleet';
    return `dispatch is paused for ${subject}${pause.reason ? `: ${pause.reason}` : ''}`;
  },
  blocksWholeTenant: ({ tenant, job }, { config }) => config.pauseFor(tenant, job.id)?.jobId === null,
};
