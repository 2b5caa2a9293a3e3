import { Injectable } from '@nestjs/common';
import { DeliveriesRepository } from '../../callbacks/webhooks/deliveries.repository';
import { AuditRepository } from '../../gateway/audit/audit.repository';
import { Settings } from '../../platform/config/settings';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { PacedTransactions } from '../../platform/leadership/paced-transactions';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { OperationsRepository } from '../maintenance/operations.repository';
import { BuildRetention } from './build-retention';
import { UploadRetention } from './upload-retention';

/** For rows that may each be large. */
const LARGE_ROWS_AT_ONCE = 20;

/** Deletes what is older than the settings allow, while this instance leads. */
@Injectable()
export class RetentionLoop {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly builds: BuildRetention,
    private readonly uploads: UploadRetention,
    private readonly audit: AuditRepository,
    private readonly operations: OperationsRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.loop = loops.onLeader({ name: 'deleting old records', item: 'old', everyMs: 60_000 }, (term) =>
      this.runOnce(new PacedTransactions(term)),
    );
  }

  private async runOnce(transactions: PacedTransactions): Promise<void> {
    const { env } = this.settings;
    const removed: Record<string, number | undefined> = {};
    const expire = async (id: string, days: number | undefined, remove: (before: Date) => Promise<number>) => {
      if (days) removed[id] = await this.loop.attempt({ id }, () => remove(this.clock.in(-days * DAY_MS)));
    };
    await expire('auditEntries', env.JSCHED_KEEP_AUDIT_DAYS, (before) =>
      transactions.deleteInBatches((tx, limit) => this.audit.deleteOlderThan(tx, before, limit)),
    );
    await expire('operations', env.JSCHED_KEEP_AUDIT_DAYS, (before) =>
      transactions.deleteInBatches(
        (tx, limit) => this.operations.deleteFinishedBefore(tx, before, limit),
        LARGE_ROWS_AT_ONCE,
      ),
    );
    await expire('deliveries', env.JSCHED_KEEP_DELIVERIES_DAYS, (before) =>
      this.removeDeliveries(transactions, before),
    );
    await expire('builds', env.JSCHED_KEEP_BUILDS_DAYS, (before) => this.builds.remove(transactions, before));
    await expire('logs', env.JSCHED_KEEP_LOGS_DAYS, (before) => this.builds.removeLogs(transactions, before));
    removed['uploads'] = await this.loop.attempt({ id: 'uploads' }, () =>
      this.uploads.remove(transactions, this.clock.now()),
    );
    if (Object.values(removed).some(Boolean)) this.log.info('deleted old records', removed);
  }

  private async removeDeliveries(transactions: PacedTransactions, before: Date): Promise<number> {
    let removed = 0;
    for (const status of ['delivered', 'failed'] as const)
      removed += await transactions.deleteInBatches((tx, limit) =>
        this.deliveries.deleteCreatedBefore(tx, status, before, limit),
      );
    await transactions.deleteInBatches(
      (tx, limit) => this.deliveries.deleteUnusedBodiesBefore(tx, before, limit),
      LARGE_ROWS_AT_ONCE,
    );
    return removed;
  }
}
