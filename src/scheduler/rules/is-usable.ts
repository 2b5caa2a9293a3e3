import { meetsAllNeeds } from '../../fleet/capabilities/needs';
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { PlacementRequest } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';
import { backoffFilter } from './filters/backoff.filter';
import { controllerUpFilter } from './filters/controller-up.filter';
import { diskSpaceFilter } from './filters/disk-space.filter';
import { enoughExecutorsFilter } from './filters/enough-executors.filter';
import { nodeFitFilter } from './filters/node-fit.filter';
import { notDrainedFilter } from './filters/not-drained.filter';
import { notPausedFilter } from './filters/not-paused.filter';
import { oneHistoryFilter } from './filters/one-history.filter';
import { requiredCredentialsFilter } from './filters/required-credentials.filter';
import { requiredFeaturesFilter } from './filters/required-features.filter';
import { requiredInstallationsFilter } from './filters/required-installations.filter';
import { requiredPluginsFilter } from './filters/required-plugins.filter';
import { servesTenantFilter } from './filters/serves-tenant.filter';
import { stepLabelsFilter } from './filters/step-labels.filter';
import type { Filter } from './rule';

/** Filters whose objection never ends by waiting. */
export const PERMANENT_FILTERS: Filter[] = [
  servesTenantFilter,
  stepLabelsFilter,
  nodeFitFilter,
  requiredPluginsFilter,
  requiredCredentialsFilter,
  requiredInstallationsFilter,
  requiredFeaturesFilter,
  enoughExecutorsFilter,
];
/** Filters whose objection doesn't depend on what runs on the controller. */
export const LOAD_INDEPENDENT_FILTERS: Filter[] = [
  ...PERMANENT_FILTERS,
  oneHistoryFilter,
  controllerUpFilter,
  notDrainedFilter,
  notPausedFilter,
  diskSpaceFilter,
  backoffFilter,
];

export const meetsNeeds = ({ controller }: PlacementTarget, { needs }: Pick<PlacementRequest, 'needs'>): boolean =>
  meetsAllNeeds(controller.capabilities, needs);

/** Whether the controller is worth waiting for. A controller that has only just missed a heartbeat still is. */
export const isUsable = (target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): boolean =>
  meetsNeeds(target, request) &&
  !LOAD_INDEPENDENT_FILTERS.some(
    (filter) =>
      !(filter === controllerUpFilter && target.controller.state === 'suspect') &&
      filter.objection(target, request, snapshot),
  );

export function usableTargetsOf(lane: Lane, snapshot: FleetSnapshot): PlacementTarget[] {
  const request = snapshot.requestFor(lane, { meanMs: lane.meanMs, workspaces: [] });
  return snapshot.targets.filter((target) => isUsable(target, request, snapshot));
}
