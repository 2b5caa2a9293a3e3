import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { Fleet } from '../fleet/fleet';
import type { Invitation, Nursery, Prospect } from '../fleet/nursery';
import { Database } from '../platform/database/database';
import { TtlCache } from '../platform/util/ttl-cache';
import type { Sql } from '../platform/database/sql';
import { oneLine } from '../platform/text/words';
import { membersThat, mostOf, type PodRow, problemOf, prospectOf, roomIn } from './pool';
import { PoolSettings } from './pool-settings';
import { PoolStore } from './pool-store';
import type { PoolSpec } from './pools.dto';

const CACHE_MS = 1000;

/** What the fleet is told of the pools. */
@Injectable()
export class PoolNursery implements Nursery {
  private readonly cache = new TtlCache<null, Prospect[]>(CACHE_MS);

  constructor(
    fleet: Fleet,
    events: EventCenter,
    private readonly store: PoolStore,
    private readonly database: Database,
    private readonly settings: PoolSettings,
  ) {
    fleet.nursery = this;
    events.on('pool.changed', () => this.cache.clear());
  }

  async prospects(): Promise<Prospect[]> {
    if (!this.settings.on) return [];
    return this.cache.get(null, async () =>
      (await this.store.read())
        .filter((pool) => mostOf(pool) > 0)
        .map((pool) => ({
          pool: pool.name,
          controller: prospectOf(pool),
          coming: membersThat(pool, 'starting').length > 0 || roomIn(pool) > 0,
          obstacle: problemOf(pool),
        })),
    );
  }

  async invitationOf(pod: string, sql: Sql = this.database): Promise<Invitation | undefined> {
    const [row] = await sql.rows<Pick<PodRow, 'pool' | 'controller' | 'revision'> & { spec: string; wanted: string }>(
      `SELECT p.pool, p.controller, p.revision, o.spec, o.revision AS wanted
       FROM pods p JOIN pools o ON o.name = p.pool WHERE p.name = ?`,
      [pod],
    );
    if (!row) return undefined;
    const { capabilities: stated, tenants } = JSON.parse(row.spec) as PoolSpec;
    return { name: row.controller, pool: row.pool, pod, stated, tenants, outdated: row.revision !== row.wanted };
  }

  async noteRefusal(pod: string, cause: string): Promise<void> {
    await this.database.update('pods', { refusal: oneLine(cause, 600) }, 'name = ?', [pod]);
  }
}
