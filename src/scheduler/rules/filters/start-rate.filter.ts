import type { PlacementTarget } from '../../snapshot/placement-target';
import type { Filter } from '../rule';

/** A start counts for this long however fast it was, as a build's first moments cost a controller most. */
const LEAST_MS = 1000;
/** A start that hangs stops counting after this long, so that it can't block the controller. */
const MOST_MS = 10_000;
const LOOK_AGAIN_MS = 100;

const startingOn = ({ running }: PlacementTarget, now: number) =>
  running.filter(({ starting, placedAt }) => now - placedAt < (starting ? MOST_MS : LEAST_MS));

/** At most `maxStarting` builds start on one controller at a time. */
export const startRateFilter: Filter = {
  reason: 'start_limit',
  objection(target, _, { now, config: { settings } }) {
    const { length } = startingOn(target, now);
    return length >= settings.maxStarting ? `is starting ${length} build${length > 1 ? 's' : ''} already` : null;
  },
  endsAt: (target, _, { now }) =>
    Math.min(...startingOn(target, now).map(({ placedAt }) => Math.max(placedAt + LEAST_MS, now + LOOK_AGAIN_MS))),
  blocksWholeTenant: () => true,
};
