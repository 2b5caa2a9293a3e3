import { meetsAllNeeds } from '../../fleet/capabilities/needs';
import { controllerUpFilter } from './filters/controller-up.filter';
import { requiredCredentialsFilter } from './filters/required-credentials.filter';
import { diskSpaceFilter } from './filters/disk-space.filter';
import { notDrainedFilter } from './filters/not-drained.filter';
import { requiredInstallationsFilter } from './filters/required-installations.filter';
import { backoffFilter } from './filters/backoff.filter';
import { notPausedFilter } from './filters/not-paused.filter';
import { requiredPluginsFilter } from './filters/required-plugins.filter';
import { enoughExecutorsFilter } from './filters/enough-executors.filter';
import { servesTenantFilter } from './filters/serves-tenant.filter';
import type { PlacementRequest, Filter, PlacementTarget } from '../snapshot/placement-target';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';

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
