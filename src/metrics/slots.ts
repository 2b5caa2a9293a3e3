import { ALL_JOBS, type Controller } from '../fleet/controller.entity';
import { holdOn } from '../fleet/holds';

/** What a controller's open attempts hold. */
export interface Held {
  slots: number;
  locked: boolean;
}

/** Divides a controller's slots by use. An empty one is free only if the controller takes builds. */
export function slotsByUse(controller: Controller, { slots: busy, locked }: Held, now: Date) {
  const { executors, otherLoad: other, state, drained, paused, diskFull } = controller;
  const empty = Math.max(executors - busy - other, 0);
  const closed = state !== 'up' || drained || paused || diskFull || locked || holdOn(controller, ALL_JOBS, now);
  return { busy, other, free: closed ? 0 : empty, unavailable: closed ? empty : 0 };
}
