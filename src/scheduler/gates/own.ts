import type { Lane } from '../../queue/lane';
import type { Gate } from '../placement';
import type { Scene } from '../scene';
import { disabled } from './disabled';
import { groupLimit, groupOrder } from './group';
import { held } from './held';
import { onPause } from './on-pause';
import { serial } from './serial';
import { tenantCap } from './tenant-cap';

/** The gates that judge a build by itself, and not by another that it should make way for. */
export const OWN_GATES: Gate[] = [held, disabled, onPause, serial, groupLimit, groupOrder, tenantCap];

/** Whether it still waits, and only for a controller. No build makes way for any other. */
export const isReady = (lane: Lane, scene: Scene): boolean =>
  !scene.hasPlaced(lane) && !OWN_GATES.some((gate) => gate.objection(lane, scene));
