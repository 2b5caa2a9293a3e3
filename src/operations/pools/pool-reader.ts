import { Injectable } from '@nestjs/common';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import type { LearnedTraits, PoolMember, PoolState } from './pool';
import { type PoolSpec, storedSpec } from './pools.dto';

type PoolRow = Omit<PoolState, keyof PoolSpec | 'members' | 'learned' | 'sharing'> & {
  spec: string;
  learned: string | null;
};

/** Reads the pools, on any instance. */
@Injectable()
export class PoolReader {
  constructor(
    private readonly database: Database,
    private readonly fleet: FleetService,
  ) {}

  /** In the order of their names, with their pods from the oldest on. */
  async read(): Promise<PoolState[]> {
    const rows = await this.database.rows<PoolRow>('SELECT * FROM pools ORDER BY name');
    if (rows.length === 0) return [];
    const members = groupBy(await this.members(), ({ pool }) => pool);
    const sharing = await this.fleet.sharingTenants();
    return rows.map(({ spec, learned, closing, ...row }) => {
      const [stored, pods] = [storedSpec(spec), members.get(row.name) ?? []];
      return {
        ...row,
        ...stored,
        learned: learned ? (JSON.parse(learned) as LearnedTraits) : null,
        closing: Boolean(closing),
        members: stored.acceptArtifactLoss ? pods.map((pod) => ({ ...pod, unstoredCopies: 0 })) : pods,
        sharing,
      };
    });
  }

  /** By a controller's id, when its last attempt ended, if that was since. */
  async lastEnds(since: Date): Promise<Map<number, Date>> {
    const rows = await this.database.rows<{ controllerId: number; at: Date }>(
      'SELECT controllerId, MAX(finishedAt) AS at FROM attempts FORCE INDEX (by_end) WHERE finishedAt >= ? GROUP BY controllerId',
      [since],
    );
    return new Map(rows.map(({ controllerId, at }) => [controllerId, at]));
  }

  private async members(): Promise<PoolMember[]> {
    const rows = await this.database.rows<Omit<PoolMember, 'joined'> & { controllerId: number | null }>(
      `SELECT p.*, c.id AS controllerId, (SELECT COUNT(*) FROM attempts WHERE openOn = c.id) AS builds,
         (SELECT COUNT(*) FROM artifact_copies WHERE controllerId = c.id AND status = 'pending') AS pendingTransfers,
         (SELECT COUNT(*) FROM artifact_copies WHERE controllerId = c.id AND status IN ('partial', 'failed')) AS incompleteTransfers
       FROM pods p LEFT JOIN controllers c ON c.pod = p.name ORDER BY p.createdAt, p.controller`,
    );
    // A controller that the cache lacks would pass for one that was removed.
    const cached = await this.fleet.all();
    const isKnown = rows.every(({ controllerId }) => !controllerId || cached.some(({ id }) => id === controllerId));
    const fleet = new Map((isKnown ? cached : await this.fleet.readAll()).map((it) => [it.id, it]));
    return rows.map(
      ({ controllerId, builds, pendingTransfers: copies, incompleteTransfers: unstoredCopies, ...row }) => ({
        ...row,
        joined: fleet.get(controllerId ?? 0),
        builds: Number(builds),
        pendingTransfers: Number(copies),
        incompleteTransfers: Number(unstoredCopies),
      }),
    );
  }
}
