// The format of `builds.lane`. No other file knows how a key says that its builds are held.
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { digest } from '../../platform/crypto/digest';

/**
 * Replaces the first characters of the key of a lane whose builds are held after a restore. A digest is hexadecimal, so
 * no other key begins with it. Being a prefix, it lets the index `lanes` find the held builds. It is stored, and can't
 * change.
 */
export const HELD_LANE_PREFIX = 'held';

/** An SQL condition on `builds b`: the build waits for a person to release or cancel it. */
export const BUILD_IS_HELD = `b.status = 'queued' AND b.lane LIKE '${HELD_LANE_PREFIX}%'`;

/** What the builds of one lane have in common. */
export interface LaneIdentity {
  versionId: number;
  priority: number;
  requires: Requirements;
  groupKey: string | null;
  /** Held builds have lanes of their own, so that no other build waits behind them. */
  held: boolean;
}

export function laneKeyOf({ versionId, priority, requires, groupKey, held }: LaneIdentity): string {
  const key = digest(versionId, priority, requires, ...(groupKey ? [groupKey] : []));
  return held ? HELD_LANE_PREFIX + key.slice(HELD_LANE_PREFIX.length) : key;
}

export const isHeldLane = (key: string): boolean => key.startsWith(HELD_LANE_PREFIX);
