import type { Gate } from '../rule';

/** A `build` step may give its child a quiet period. */
export const quietPeriodGate: Gate = {
  reason: 'quiet_period',
  objection: ({ start: { notBefore = 0 } }, { now }) =>
    notBefore > now ? `its quiet period lasts until ${new Date(notBefore).toISOString()}` : null,
};
