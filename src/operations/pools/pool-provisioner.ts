import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import type {
  ControllerProvisioner,
  PodRegistration,
  PotentialController,
} from '../../fleet/controllers/controller-provisioner';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { oneLine } from '../../platform/text/words';
import { TtlCache } from '../../platform/util/ttl-cache';
import { PodsRepository } from './pods.repository';
import { freePlacesIn, maxPodsOf, membersInState, poolProblemOf, prospectiveControllerOf } from './pool';
import { PoolReader } from './pool-reader';
import { PoolSettings } from './pool-settings';

const CACHE_MS = 1000;

/** Tells the fleet which controllers the pools could add, and how a pod is to be registered. */
@Injectable()
export class PoolProvisioner implements ControllerProvisioner {
  private readonly cache = new TtlCache<null, PotentialController[]>(CACHE_MS);

  constructor(
    events: EventCenter,
    private readonly reader: PoolReader,
    private readonly pods: PodsRepository,
    private readonly database: Database,
    private readonly settings: PoolSettings,
  ) {
    events.on('pool.changed', () => this.cache.clear());
  }

  async potentialControllers(): Promise<PotentialController[]> {
    if (!this.settings.on) return [];
    return this.cache.get(null, async () =>
      (await this.reader.read())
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
    const found = await this.pods.findWithPool(sql, pod);
    if (!found) return undefined;
    const { controller: name, pool, revision, poolRevision, spec } = found;
    return { name, pool, pod, stated: spec.capabilities, tenants: spec.tenants, outdated: revision !== poolRevision };
  }

  async recordRefusal(pod: string, cause: string): Promise<void> {
    await this.pods.update(this.database, pod, { refusal: oneLine(cause, 600) });
  }
}
