// The three kinds of rule that decide where a build goes. Rules do no I/O. `placement-rules.ts` lists them.
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { PlacementRequest } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';

/** Keeps a build from starting on any controller. */
export interface Gate {
  /** The `waiting.reason` that the API shows for a build that this gate stops. */
  reason: string;
  /** Why the build can't start, or null if this gate lets it pass. */
  objection(lane: Lane, snapshot: FleetSnapshot): string | null;
  /** Whether the gate stops every build of the lane's tenant. This only saves a round from judging each of its lanes. */
  blocksWholeTenant?(lane: Lane, snapshot: FleetSnapshot): boolean;
}

/** Keeps a build from starting on one controller. */
export interface Filter {
  /** The `waiting.reason` that the API shows for a build that this filter stops. */
  reason: string;
  /** Why the build can't start there, in words that follow the controller's name. Null if it may. */
  objection(target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): string | null;
  /** Whether an objection to one build applies to every build of its tenant. This only saves time. */
  blocksWholeTenant?(target: PlacementTarget, snapshot: FleetSnapshot): boolean;
  /** For an objection that time alone may end: when the dispatcher should try again. */
  endsAt?(target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): number;
}

/** Chooses among the controllers that pass all filters. The highest rating wins. */
export interface Score {
  rate(target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): number;
  /** Why the winning controller was chosen, in words that follow its name. */
  explanation: string;
}
