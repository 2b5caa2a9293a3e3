import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Gate } from '../snapshot/placement-target';
import { groupLimitGate, groupOrderGate } from './gates/concurrency-group.gate';
import { dispatchPausedGate } from './gates/dispatch-paused.gate';
import { heldBuildGate } from './gates/held-build.gate';
import { jobDisabledGate } from './gates/job-disabled.gate';
import { serialJobGate } from './gates/serial-job.gate';
import { tenantCapGate } from './gates/tenant-cap.gate';

/** The gates that judge a build by itself, and not by another that it should make way for. */
export const BASIC_GATES: Gate[] = [
  heldBuildGate,
  jobDisabledGate,
  dispatchPausedGate,
  serialJobGate,
  groupLimitGate,
  groupOrderGate,
  tenantCapGate,
];

/** Whether it still waits, and only for a controller. No build makes way for any other. */
export const waitsOnlyForController = (lane: Lane, snapshot: FleetSnapshot): boolean =>
  !snapshot.hasPlaced(lane) && !BASIC_GATES.some((gate) => gate.objection(lane, snapshot));
