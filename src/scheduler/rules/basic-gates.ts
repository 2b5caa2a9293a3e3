import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { groupLimitGate, groupOrderGate } from './gates/concurrency-group.gate';
import { dispatchPausedGate } from './gates/dispatch-paused.gate';
import { heldBuildGate } from './gates/held-build.gate';
import { jobDisabledGate } from './gates/job-disabled.gate';
import { quietPeriodGate } from './gates/quiet-period.gate';
import { relatedJobGate } from './gates/related-job.gate';
import { resourcesGates } from './gates/resources.gate';
import { serialJobGate } from './gates/serial-job.gate';
import { tenantCapGate } from './gates/tenant-cap.gate';
import { throttleGate, unknownCategoryGate } from './gates/throttle.gate';
import { upstreamBuildGate } from './gates/upstream-build.gate';
import type { Gate } from './rule';

/**
 * The gates that judge a build by itself. They are listed apart, as rules that make way for another build apply them to
 * that build.
 */
export const BASIC_GATES: Gate[] = [
  heldBuildGate,
  jobDisabledGate,
  dispatchPausedGate,
  quietPeriodGate,
  upstreamBuildGate,
  unknownCategoryGate,
  serialJobGate,
  relatedJobGate,
  throttleGate,
  groupLimitGate,
  groupOrderGate,
  ...resourcesGates,
  tenantCapGate,
];

/** Whether the lane's head still waits, and passes the basic gates. Only such a build is worth making way for. */
export const waitsOnlyForController = (lane: Lane, snapshot: FleetSnapshot): boolean =>
  !snapshot.hasPlaced(lane) && !BASIC_GATES.some((gate) => gate.objection(lane, snapshot));
