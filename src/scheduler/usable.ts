import { meetsAllNeeds } from '../fleet/needs';
import { controllerUpFilter } from './filters/alive';
import { requiredCredentialsFilter } from './filters/credentials';
import { diskSpaceFilter } from './filters/disk';
import { notDrainedFilter } from './filters/drained';
import { requiredInstallationsFilter } from './filters/installations';
import { backoffFilter } from './filters/kept-out';
import { notPausedFilter } from './filters/paused';
import { requiredPluginsFilter } from './filters/plugins';
import { enoughExecutorsFilter } from './filters/size';
import { servesTenantFilter } from './filters/tenants';
import type { PlacementRequest, Filter, PlacementTarget } from './placement';
import type { FleetSnapshot } from './scene';

/** Objections that no amount of waiting ends. */
export const PERMANENT_FILTERS: Filter[] = [
  servesTenantFilter,
  requiredPluginsFilter,
  requiredCredentialsFilter,
  requiredInstallationsFilter,
  enoughExecutorsFilter,
];
/** Objections that don't depend on what runs. */
export const LOAD_INDEPENDENT_FILTERS: Filter[] = [
  ...PERMANENT_FILTERS,
  controllerUpFilter,
  notDrainedFilter,
  notPausedFilter,
  diskSpaceFilter,
  backoffFilter,
];

export const meetsNeeds = ({ controller }: PlacementTarget, { needs }: Pick<PlacementRequest, 'needs'>): boolean =>
  meetsAllNeeds(controller.capabilities, needs);

/** Whether the controller is worth waiting for. One that has only just missed a heartbeat still is. */
export const isUsable = (seat: PlacementTarget, demand: PlacementRequest, scene: FleetSnapshot): boolean =>
  meetsNeeds(seat, demand) &&
  !LOAD_INDEPENDENT_FILTERS.some(
    (filter) =>
      !(filter === controllerUpFilter && seat.controller.state === 'suspect') && filter.objection(seat, demand, scene),
  );
