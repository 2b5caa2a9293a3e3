import { Injectable } from '@nestjs/common';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { groupBy } from '../../platform/util/group-by';
import type { PoolMember, PoolState } from './pool';
import { PoolsQueries } from './pools.queries';
import { PoolsRepository } from './pools.repository';

/** Reads the pools with their pods and controllers, on any instance. */
@Injectable()
export class PoolReader {
  constructor(
    private readonly pools: PoolsRepository,
    private readonly queries: PoolsQueries,
    private readonly fleet: FleetService,
  ) {}

  /** In the order of their names, each with its pods from the oldest on. */
  async read(): Promise<PoolState[]> {
    const pools = await this.pools.list();
    if (pools.length === 0) return [];
    const membersOf = groupBy(await this.members(), ({ pool }) => pool);
    const sharing = await this.fleet.sharingTenants();
    return pools.map(({ spec, ...pool }) => {
      const all = membersOf.get(pool.name) ?? [];
      const members = spec.acceptArtifactLoss ? all.map((member) => ({ ...member, incompleteTransfers: 0 })) : all;
      return { ...pool, ...spec, members, sharing };
    });
  }

  private async members(): Promise<PoolMember[]> {
    const pods = await this.queries.podsWithWork();
    // A controller that the cache lacks would pass for one that was removed.
    const cached = await this.fleet.all();
    const isKnown = pods.every(({ controllerId }) => !controllerId || cached.some(({ id }) => id === controllerId));
    const fleet = new Map((isKnown ? cached : await this.fleet.readAll()).map((it) => [it.id, it]));
    return pods.map(({ controllerId, ...pod }) => ({ ...pod, joined: fleet.get(controllerId ?? 0) }));
  }
}
