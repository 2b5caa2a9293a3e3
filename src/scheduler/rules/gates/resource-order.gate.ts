import { quoted } from '../../../platform/text/words';
import { waitsOnlyForController } from '../basic-gates';
import { isAwaited } from '../borrowed-slots';
import { usableTargetsOf } from '../is-usable';
import type { Gate } from '../rule';
import { overtakenBuildGate } from './overtaken-build.gate';
import { resourcesFor } from './resources.gate';

/** Only this many older lanes are looked at, as the gate runs for each lane that has resources. */
const MOST_CANDIDATES = 20;

/**
 * As on Jenkins, resources are kept for an older build that lacks only a slot. Otherwise a build that needs a busy
 * controller might never find it and its resources free at once.
 */
export const resourceOrderGate: Gate = {
  reason: 'making_way',
  objection(lane, snapshot) {
    if (!lane.resources || !('want' in lane.resources)) return null;
    // The older build may need the slot of this one's parent.
    if (isAwaited(lane, snapshot)) return null;
    const older = [...snapshot.laneIndex.withResources.of(lane.tenant)]
      .filter(({ head, priority }) => head.id < lane.head.id && priority >= lane.priority)
      .sort((a, b) => a.head.id - b.head.id)
      .slice(0, MOST_CANDIDATES);
    const table = snapshot.lockTableOf(lane.tenant);
    const kept = new Map<string, number>();
    try {
      for (const other of older) {
        if (!waitsOnlyForController(other, snapshot) || usableTargetsOf(other, snapshot).length === 0) continue;
        if (overtakenBuildGate.objection(other, snapshot)) continue;
        const names = resourcesFor(other, snapshot);
        table.take(names, { buildId: other.head.id, job: other.job.name });
        for (const name of names) kept.set(name, other.head.id);
      }
      if (table.pick([lane.resources.want])) return null;
      const name = table.candidatesOf(lane.resources.want).find((it) => kept.has(it)) ?? '';
      return `the lock ${quoted(name)} is kept for build ${kept.get(name)}, which is older and waits for a slot`;
    } finally {
      for (const name of kept.keys()) table.holders.delete(name);
    }
  },
};
