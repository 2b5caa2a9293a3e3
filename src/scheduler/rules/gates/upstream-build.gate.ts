import type { Gate } from '../rule';

/** A post-build trigger fires just before its build ends, and the downstream build must see the result and the artifacts. */
export const upstreamBuildGate: Gate = {
  reason: 'upstream_build_ending',
  objection({ start: { after } }, snapshot) {
    if (!after) return null;
    const runs = [...snapshot.runningByJob.of(after.jobId)].some(({ buildId }) => buildId === after.id);
    return runs ? `build ${after.id}, which triggered it, has yet to end` : null;
  },
};
