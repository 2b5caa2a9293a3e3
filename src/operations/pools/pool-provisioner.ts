import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type {
  PodRegistration,
  ControllerProvisioner,
  PotentialController,
} from '../../fleet/controllers/controller-provisioner';
import { Database } from '../../platform/database/database';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { Sql } from '../../platform/database/sql';
import { oneLine } from '../../platform/text/words';
import { membersInState, maxPodsOf, type Pod, poolProblemOf, prospectiveControllerOf, freePlacesIn } from './pool';
import { PoolSettings } from './pool-settings';
import { PoolReader } from './pool-reader';
import type { PoolSpec } from './pools.dto';

const CACHE_MS = 1000;

/** What the fleet is told of the pools. */
@Injectable()
export class PoolProvisioner implements ControllerProvisioner {
  private readonly cache = new TtlCache<null, PotentialController[]>(CACHE_MS);

  constructor(
    fleet: FleetService,
    events: EventCenter,
    private readonly store: PoolReader,
    private readonly database: Database,
    private readonly settings: PoolSettings,
  ) {
    fleet.nursery = this;
    events.on('pool.changed', () => this.cache.clear());
  }

  async potentialControllers(): Promise<PotentialController[]> {
    if (!this.settings.on) return [];
    return this.cache.get(null, async () =>
      (await this.store.read())
        .filter((pool) => maxPodsOf(pool) > 0)
        .map((pool) => ({
          pool: pool.name,
          controller: prospectiveControllerOf(pool),
          coming: membersInState(pool, 'starting').length > 0 || freePlacesIn(pool) > 0,
          obstacle: poolProblemOf(pool),
        })),
    );
  }

  async registrationOf(pod: string, sql: Sql = this.database): Promise<PodRegistration | undefined> {
    const [row] = await sql.rows<Pick<Pod, 'pool' | 'controller' | 'revision'> & { spec: string; wanted: string }>(
      `SELECT p.pool, p.controller, p.revision, o.spec, o.revision AS wanted
       FROM pods p JOIN pools o ON o.name = p.pool WHERE p.name = ?`,
      [pod],
    );
    if (!row) return undefined;
    const { capabilities: stated, tenants } = JSON.parse(row.spec) as PoolSpec;
    return { name: row.controller, pool: row.pool, pod, stated, tenants, outdated: row.revision !== row.wanted };
  }

  async recordRefusal(pod: string, cause: string): Promise<void> {
    await this.database.update('pods', { refusal: oneLine(cause, 600) }, 'name = ?', [pod]);
  }
}
