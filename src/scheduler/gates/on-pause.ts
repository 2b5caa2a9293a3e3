import type { Gate } from '../placement';

export const onPause: Gate = {
  reason: 'paused',
  objection({ tenant, job }, { rules }) {
    const pause = rules.pauseOn(tenant, job.id);
    if (!pause) return null;
    const subject = pause.jobId ? 'its job' : pause.tenant ? 'its tenant' : 'the fleet';
    return `dispatch is paused for ${subject}${pause.reason ? `: ${pause.reason}` : ''}`;
  },
  toAll: ({ tenant, job }, { rules }) => rules.pauseOn(tenant, job.id)?.jobId === null,
};
