import type { Lane } from '../../queue/lane';
import type { Gate } from '../placement';
import type { FleetSnapshot } from '../scene';
import { jobDisabledGate } from './disabled';
import { groupLimitGate, groupOrderGate } from './group';
import { heldBuildGate } from './held';
import { dispatchPausedGate } from './on-pause';
import { serialJobGate } from './serial';
import { tenantCapGate } from './tenant-cap';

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
export const waitsOnlyForController = (lane: Lane, scene: FleetSnapshot): boolean =>
  !scene.hasPlaced(lane) && !BASIC_GATES.some((gate) => gate.objection(lane, scene));
