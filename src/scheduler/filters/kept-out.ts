import { ALL_JOBS } from '../../fleet/controller.entity';
import { holdOn } from '../../fleet/holds';
import type { Demand, Filter, Seat } from '../placement';
import type { Scene } from '../scene';

const holdOf = ({ controller }: Seat, { version }: Demand, { now }: Scene) =>
  controller.holds.length > 0
    ? (holdOn(controller, ALL_JOBS, new Date(now)) ?? holdOn(controller, version.id, new Date(now)))
    : undefined;

export const keptOut: Filter = {
  reason: 'kept_out',
  objection(seat, demand, scene) {
    const hold = holdOf(seat, demand, scene);
    return hold ? `is left alone until ${hold.until.toISOString()}, as ${hold.reason}` : null;
  },
  endsAt: (seat, demand, scene) => holdOf(seat, demand, scene)?.until.getTime() ?? Infinity,
  toAll: ({ controller }, { now }) => Boolean(holdOn(controller, ALL_JOBS, new Date(now))),
};
