import type { Controller } from '../../../fleet/controllers/controller.entity';
import type { Lane } from '../../../queue/lane';
import { Forecast, type ForecastSource } from '../../../scheduler/explain/forecast';
import type { FleetSnapshot } from '../../../scheduler/snapshot/fleet-snapshot';
import { membersInState, type PoolState, prospectiveControllerOf } from '../pool';
import type { PoolDemand } from './pool-sizing';

export interface BacklogSource {
  fleet: Controller[];
  lanes: Lane[];
  source: ForecastSource;
  snapshotOf(controllers: Controller[]): FleetSnapshot;
}

/**
 * What the waiting builds need of each pool, by the dispatcher's own rules. They are placed on a snapshot of the fleet, with
 * the pods that are starting. Then pods are added one by one, for as long as each gets a build. So a build that waits
 * for its group, its tenant's cap or a plugin that the pods lack starts none.
 */
export async function demandOnPools(
  pools: PoolState[],
  allowedStarts: (pool: PoolState) => number,
  backlog: BacklogSource,
): Promise<Map<PoolState, PoolDemand>> {
  // Controllers that don't exist yet get negative ids.
  let lastId = 0;
  const plans = pools.map((pool) => ({
    pool,
    members: pool.members.map((member) => ({
      name: member.name,
      controller: membersInState(pool, 'starting').includes(member)
        ? prospectiveControllerOf(pool, --lastId)
        : member.joined,
    })),
    further: Array.from({ length: allowedStarts(pool) }, () =>
      Object.assign(prospectiveControllerOf(pool, --lastId), { drained: true }),
    ),
  }));
  const starting = new Set(pools.flatMap((pool) => membersInState(pool, 'starting').map(({ joined }) => joined?.id)));
  const present = backlog.fleet
    .filter(({ id }) => !starting.has(id))
    // One missed poll is no reason for a pod.
    .map((it): Controller => (it.state === 'suspect' ? { ...it, state: 'up' } : it));
  const coming = plans.flatMap(({ members }) => members.flatMap(({ controller }) => controller ?? []));
  const snapshot = backlog.snapshotOf([
    ...present,
    ...coming.filter(({ id }) => id < 0),
    ...plans.flatMap(({ further }) => further),
  ]);
  const forecast = new Forecast(snapshot.withBacklog(backlog.lanes), backlog.source);
  const taken = new Set<number>();
  const fill = async () => {
    for (const { target } of await forecast.fillFreeSlots()) taken.add(target.controller.id);
  };
  await fill();
  // A further pod is in the snapshot from the start, and is switched on by lifting its drain.
  for (const { further } of plans) {
    for (const controller of further) {
      controller.drained = false;
      await fill();
      controller.drained = !taken.has(controller.id);
      if (controller.drained) break;
    }
  }
  return new Map(
    plans.map(({ pool, members, further }) => {
      const used = members.filter(({ controller }) => controller && taken.has(controller.id)).map(({ name }) => name);
      return [pool, { used: new Set(used), more: further.filter(({ id }) => taken.has(id)).length }];
    }),
  );
}
