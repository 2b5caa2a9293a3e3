import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Background } from '../platform/background';
import { Batches } from '../platform/batches';
import { Clock, DAY_MS } from '../platform/clock';
import { Leadership } from '../platform/leadership';
import { Log } from '../platform/log';
import { Settings } from '../platform/settings';
import { OldBuilds } from './old-builds';

async function removeDeliveries(batches: Batches, before: Date): Promise<number> {
  let removed = 0;
  for (const status of ['delivered', 'failed'])
    removed += await batches.deleteAll('deliveries WHERE status = ? AND createdAt < ? ORDER BY createdAt', [
      status,
      before,
    ]);
  return removed;
}

/** Deletes what is older than the settings allow, while this instance leads. */
@Injectable()
export class Retention {
  private readonly currentBatches: () => Batches | undefined;
  private readonly nudge: () => void;

  constructor(
    leadership: Leadership,
    background: Background,
    private readonly builds: OldBuilds,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.currentBatches = leadership.perTerm((term) => new Batches(term));
    this.nudge = background.loop('deleting old records', () => this.runOnce());
  }

  @Interval(60_000)
  sweep(): void {
    this.nudge();
  }

  async runOnce(): Promise<void> {
    const batches = this.currentBatches();
    if (!batches) return;
    const { env } = this.settings;
    const after = async (days: number | undefined, remove: (before: Date) => Promise<number>) =>
      days ? remove(this.clock.in(-days * DAY_MS)) : 0;
    const removed = {
      auditEntries: await after(env.JSCHED_KEEP_AUDIT_DAYS, (before) =>
        batches.deleteAll('audit_entries WHERE at < ? ORDER BY at', [before]),
      ),
      operations: await after(env.JSCHED_KEEP_AUDIT_DAYS, (before) =>
        batches.deleteAll('operations WHERE finishedAt < ? ORDER BY id', [before], 20),
      ),
      deliveries: await after(env.JSCHED_KEEP_DELIVERIES_DAYS, (before) => removeDeliveries(batches, before)),
      builds: await after(env.JSCHED_KEEP_BUILDS_DAYS, (before) => this.builds.remove(batches, before)),
      logs: await after(env.JSCHED_KEEP_LOGS_DAYS, (before) => this.builds.removeLogs(batches, before)),
    };
    if (Object.values(removed).some(Boolean)) this.log.info('deleted old records', removed);
  }
}
