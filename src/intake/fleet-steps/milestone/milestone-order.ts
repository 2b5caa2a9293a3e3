// Which builds a milestone supersedes. These are the rules of the plugin pipeline-milestone-step.

/** A build of the job, with the highest ordinal that it has reached in any attempt. */
export interface Reached {
  number: number;
  ordinal: number;
  ended: boolean;
}

/**
 * Whether the newer build supersedes an older one whose last ordinal is `position`, or null before its first. A build that
 * has ended also supersedes those that had come as far as it did.
 */
export const overtakes = ({ ordinal, ended }: Reached, position: number | null): boolean =>
  position === null || position < ordinal || (ended && position === ordinal);

/**
 * The number of the newest build that keeps one at `position` from passing `ordinal`. The asker has then been superseded
 * already and has yet to hear of it, or it is a rerun, which would repeat with older code what that build has done.
 */
export function refuserOf(position: number | null, ordinal: number, newer: Reached[]): number | undefined {
  const refusers = newer.filter((build) => build.ordinal >= ordinal || overtakes(build, position));
  return refusers.length > 0 ? refusers.reduce((newest, { number }) => Math.max(newest, number), 0) : undefined;
}
