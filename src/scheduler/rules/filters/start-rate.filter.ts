import type { Filter, PlacementTarget } from '../../snapshot/placement-target';

/** A start counts for this long however fast it was, as a build's first moments cost a controller most. */
const LEAST_MS = 1000;
/** One that hangs stops counting, so that it can't close the controller. */
const MOST_MS = 10_000;
const LOOK_AGAIN_MS = 100;

const startingOn = ({ running }: PlacementTarget, now: number) =>
  running.filter(({ starting, placedAt }) => now - placedAt < (starting ? MOST_MS : LEAST_MS));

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
