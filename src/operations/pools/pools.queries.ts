import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import type { PoolMember } from './pool';

type PodWithWork = Omit<PoolMember, 'joined'> & { controllerId: number | null };

/** What the pools read from the tables of other modules. */
@Injectable()
export class PoolsQueries {
  constructor(private readonly database: Database) {}

  /** Every pod, oldest first. One statement, so that a build counts either as running or by its artifacts, and is never missed. */
  async podsWithWork(): Promise<PodWithWork[]> {
    const pods = await this.database.rows<PodWithWork>(
      `SELECT p.*, c.id AS controllerId, (SELECT COUNT(*) FROM attempts WHERE openOn = c.id) AS builds,
         (SELECT COUNT(*) FROM artifact_copies WHERE controllerId = c.id AND status = 'pending') AS pendingTransfers,
         (SELECT COUNT(*) FROM artifact_copies WHERE controllerId = c.id AND status IN ('partial', 'failed')) AS incompleteTransfers
       FROM pods p LEFT JOIN controllers c ON c.pod = p.name ORDER BY p.createdAt, p.controller`,
    );
    return pods.map((pod) => ({
      ...pod,
      builds: Number(pod.builds),
      pendingTransfers: Number(pod.pendingTransfers),
      incompleteTransfers: Number(pod.incompleteTransfers),
    }));
  }

  /** By controller id, when its last attempt ended. The index keeps this to the few attempts that have ended since then. */
  async lastAttemptEndsSince(since: Date): Promise<Map<number, Date>> {
    const rows = await this.database.rows<{ controllerId: number; at: Date }>(
      'SELECT controllerId, MAX(finishedAt) AS at FROM attempts FORCE INDEX (by_end) WHERE finishedAt >= ? GROUP BY controllerId',
      [since],
    );
    return new Map(rows.map(({ controllerId, at }) => [controllerId, at]));
  }

  /** The names that a new controller of the pool can't have, as a controller or a pod has them. */
  async takenControllerNames(tx: Transaction, pool: string): Promise<Set<string>> {
    const rows = await tx.rows<{ name: string }>(
      'SELECT nameKey AS name FROM controllers WHERE nameKey LIKE ? UNION SELECT controller FROM pods',
      [`${pool}-%`],
    );
    return new Set(rows.map(({ name }) => name));
  }

  /** The names of the pods whose controllers are not down. */
  async answeringPods(tx: Transaction): Promise<string[]> {
    const rows = await tx.rows<{ pod: string }>(
      "SELECT pod FROM controllers WHERE pod IS NOT NULL AND state <> 'down'",
    );
    return rows.map(({ pod }) => pod);
  }
}
