import { activeBackoff } from '../../fleet/controllers/backoffs.service';
import { ALL_JOBS, type Controller } from '../../fleet/controllers/controller.entity';

/** What a controller's open attempts occupy. */
export interface OccupiedSlots {
  slots: number;
  locked: boolean;
}

/** Divides a controller's slots by use. An empty slot is free only if the controller takes builds. */
export function slotsByUse(controller: Controller, { slots: busy, locked }: OccupiedSlots, now: Date) {
  const { executors, otherLoad: other, state, drained, paused, diskFull } = controller;
  const empty = Math.max(executors - busy - other, 0);
  const closed = state !== 'up' || drained || paused || diskFull || locked || activeBackoff(controller, ALL_JOBS, now);
  return { busy, other, free: closed ? 0 : empty, unavailable: closed ? empty : 0 };
}
