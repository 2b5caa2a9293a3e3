import { Injectable } from '@nestjs/common';
import { PacedTransactions } from '../../platform/leadership/paced-transactions';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { Settings } from '../../platform/config/settings';
import { BuildRetention } from './build-retention';

async function removeDeliveries(batches: PacedTransactions, before: Date): Promise<number> {
  let removed = 0;
  for (const status of ['delivered', 'failed'])
    removed += await batches.deleteAll('deliveries WHERE status = ? AND createdAt < ? ORDER BY createdAt', [
      status,
      before,
    ]);
  await batches.deleteAll(
    `event_bodies WHERE createdAt < ? AND NOT EXISTS (SELECT 1 FROM deliveries d
       WHERE d.buildId = event_bodies.buildId AND d.sequence = event_bodies.sequence) ORDER BY createdAt`,
    [before],
    20,
  );
  return removed;
}

/** Deletes what is older than the settings allow, while this instance leads. */
@Injectable()
export class RetentionLoop {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly builds: BuildRetention,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.loop = loops.onLeader({ name: 'deleting old records', item: 'old', everyMs: 60_000 }, (term) =>
      this.runOnce(new PacedTransactions(term)),
    );
  }

  private async runOnce(batches: PacedTransactions): Promise<void> {
    const { env } = this.settings;
    const removed: Record<string, number | undefined> = {};
    const after = async (id: string, days: number | undefined, remove: (before: Date) => Promise<number>) => {
      if (days) removed[id] = await this.loop.attempt({ id }, () => remove(this.clock.in(-days * DAY_MS)));
    };
    await after('auditEntries', env.JSCHED_KEEP_AUDIT_DAYS, (before) =>
      batches.deleteAll('audit_entries WHERE at < ? ORDER BY at', [before]),
    );
    await after('operations', env.JSCHED_KEEP_AUDIT_DAYS, (before) =>
      batches.deleteAll('operations WHERE finishedAt < ? ORDER BY id', [before], 20),
    );
    await after('deliveries', env.JSCHED_KEEP_DELIVERIES_DAYS, (before) => removeDeliveries(batches, before));
    await after('builds', env.JSCHED_KEEP_BUILDS_DAYS, (before) => this.builds.remove(batches, before));
    await after('logs', env.JSCHED_KEEP_LOGS_DAYS, (before) => this.builds.removeLogs(batches, before));
    if (Object.values(removed).some(Boolean)) this.log.info('deleted old records', removed);
  }
}
