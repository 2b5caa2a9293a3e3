import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { checkPrecondition, type Precondition } from '../gateway/http/precondition';
import type { Quota } from '../gateway/tenants/quota';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import type { Transaction } from '../platform/database/transaction';
import { TtlCache } from '../platform/util/ttl-cache';
import type { PauseSubject, PauseWithJob } from './pause.entity';
import {
  SchedulingConfig,
  type SchedulingSettings,
  schedulingSettingsEtag,
  schedulingSettingsInput,
} from './scheduling-config';

/** The longest that a change made on another instance goes unseen while Redis is away. */
const CACHE_MS = 1000;
const DEFAULTS = schedulingSettingsInput.parse({});

const settingsIn = (row?: { settings: string }): SchedulingSettings => ({
  ...DEFAULTS,
  ...(JSON.parse(row?.settings ?? '{}') as Partial<SchedulingSettings>),
});

/** Keeps the fleet's scheduling settings and its pauses, and reads them together with the tenants' quotas. */
@Injectable()
export class SchedulingConfigService {
  private readonly cache = new TtlCache<null, SchedulingConfig>(CACHE_MS);

  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {
    events.on('rules.changed', () => this.cache.clear());
  }

  current(): Promise<SchedulingConfig> {
    return this.cache.get(null, () => this.read());
  }

  /** Straight from the database. The revision is read first, so it is never newer than the rest. */
  async read(): Promise<SchedulingConfig> {
    const [row] = await this.database.rows<{ revision: number; settings: string }>('SELECT * FROM scheduling');
    const [tenants, pauses] = await Promise.all([
      this.database.rows<Quota & { name: string }>(
        'SELECT name, weight, maxRunning, maxPriority, backlogLimit FROM tenants',
      ),
      this.database.rows<PauseWithJob>(
        `SELECT p.*, j.name AS job FROM pauses p LEFT JOIN jobs j ON j.id = p.jobId
         WHERE j.deletedAt IS NULL ORDER BY p.id`,
      ),
    ]);
    return new SchedulingConfig(
      row?.revision ?? 0,
      settingsIn(row),
      new Map(tenants.map((it) => [it.name, it])),
      pauses,
    );
  }

  /** Whether the rules still hold. If so, a change to them waits for the transaction. */
  async lockIfCurrent(tx: Transaction, { revision }: SchedulingConfig): Promise<boolean> {
    const [row] = await tx.rows<{ revision: number }>('SELECT revision FROM scheduling LOCK IN SHARE MODE');
    if (row?.revision !== revision) this.cache.clear();
    return row?.revision === revision;
  }

  saveSettings(settings: SchedulingSettings, expected: Precondition): Promise<void> {
    return this.change(async (tx) => {
      const [row] = await tx.rows<{ settings: string }>('SELECT settings FROM scheduling');
      checkPrecondition(expected, schedulingSettingsEtag(settingsIn(row)), 'The scheduling');
      await tx.execute('UPDATE scheduling SET settings = ?', [JSON.stringify(settings)]);
    });
  }

  /** Pausing again replaces the reason. */
  pause(subject: PauseSubject, pausedBy: string, reason: string | null): Promise<void> {
    return this.change(async (tx) => {
      await this.lift(tx, subject);
      await tx.insert('pauses', [{ ...subject, reason, pausedBy, pausedAt: this.clock.now() }]);
    });
  }

  resume(subject: PauseSubject): Promise<void> {
    return this.change((tx) => this.lift(tx, subject));
  }

  private lift(tx: Transaction, { tenant, jobId }: PauseSubject): Promise<number> {
    return tx.execute('DELETE FROM pauses WHERE tenant <=> ? AND jobId <=> ?', [tenant, jobId]);
  }

  private async change(work: (tx: Transaction) => Promise<unknown>): Promise<void> {
    await this.database.transaction(async (tx) => {
      await tx.execute('UPDATE scheduling SET revision = revision + 1');
      await work(tx);
    });
    this.events.emit('rules.changed', {});
  }
}
