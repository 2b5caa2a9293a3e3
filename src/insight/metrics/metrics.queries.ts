import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { OccupiedSlots } from './slots-by-use';

export interface PendingDeliveries {
  count: number;
  /** When the oldest was made. */
  since: Date | null;
}

/** The counts that a scrape needs from other modules' tables. Each reads only the open rows, by its index. */
@Injectable()
export class MetricsQueries {
  constructor(private readonly database: Database) {}

  /** By the controller's id. */
  async occupiedSlots(): Promise<Map<number, OccupiedSlots>> {
    const rows = await this.database.rows<{ openOn: number; slots: number; locks: number }>(
      `SELECT openOn, SUM(slots) AS slots, SUM(locks) AS locks FROM attempts FORCE INDEX (open_attempts)
       WHERE openOn > 0 GROUP BY openOn`,
    );
    return new Map(
      rows.map(({ openOn, slots, locks }) => [openOn, { slots: Number(slots), locked: Number(locks) > 0 }]),
    );
  }

  async pendingDeliveries(): Promise<PendingDeliveries> {
    const [row] = await this.database.rows<PendingDeliveries>(
      `SELECT pending.count, d.createdAt AS since
       FROM (SELECT COUNT(*) AS count, MIN(id) AS id FROM deliveries FORCE INDEX (due) WHERE status = 'pending') pending
       LEFT JOIN deliveries d ON d.id = pending.id`,
    );
    return { count: Number(row?.count), since: row?.since ?? null };
  }
}
