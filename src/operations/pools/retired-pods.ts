import { Injectable } from '@nestjs/common';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';

const KEPT_MS = 30 * DAY_MS;

/**
 * The names of the pods that have left their pools, which alone may be deleted. Any other pod with our label was made in
 * a time that a restore has forgotten, or by another installation with the same data, and may be running builds.
 */
@Injectable()
export class RetiredPods {
  /** Those other pods, as the leader last saw them. Null until it has looked. */
  unknown: string[] | null = null;

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async add(tx: Transaction, name: string): Promise<void> {
    await tx.execute('DELETE FROM retired_pods WHERE retiredAt < ?', [this.clock.in(-KEPT_MS)]);
    await tx.execute('INSERT IGNORE INTO retired_pods VALUES (?, ?)', [name, this.clock.now()]);
  }

  /** Takes all the pods that are in no pool, and returns the retired ones. */
  async among<Pod extends { name: string }>(pods: Pod[]): Promise<Pod[]> {
    const names = pods.map(({ name }) => name);
    const rows =
      names.length > 0
        ? await this.database.rows<{ name: string }>('SELECT name FROM retired_pods WHERE name IN (?)', [names])
        : [];
    const retired = new Set(rows.map(({ name }) => name));
    this.unknown = names.filter((name) => !retired.has(name));
    return pods.filter(({ name }) => retired.has(name));
  }
}
