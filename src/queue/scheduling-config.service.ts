import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { checkPrecondition, type Precondition } from '../gateway/http/precondition';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import type { Transaction } from '../platform/database/transaction';
import { TtlCache } from '../platform/util/ttl-cache';
import type { PauseSubject } from './pause.entity';
import {
  SchedulingConfig,
  type SchedulingSettings,
  schedulingSettingsEtag,
  schedulingSettingsInput,
} from './scheduling-config';
import { SchedulingConfigQueries } from './scheduling-config.queries';
import { SchedulingConfigRepository } from './scheduling-config.repository';
import type { Scheduling } from './scheduling.entity';
import { ThrottleCategoriesRepository } from './throttles/throttle-categories.repository';

/** The longest that a change made on another instance goes unseen while Redis is unavailable. */
const CACHE_MS = 1000;
const DEFAULTS = schedulingSettingsInput.parse({});

const settingsIn = (row?: Scheduling): SchedulingSettings => ({ ...DEFAULTS, ...row?.settings });

/** Keeps the fleet's scheduling settings and its pauses, and reads them together with the tenants' quotas. */
@Injectable()
export class SchedulingConfigService {
  private readonly cache = new TtlCache<null, SchedulingConfig>(CACHE_MS);

  constructor(
    private readonly database: Database,
    private readonly repository: SchedulingConfigRepository,
    private readonly queries: SchedulingConfigQueries,
    private readonly categories: ThrottleCategoriesRepository,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {
    events.on('rules.changed', () => this.cache.clear());
  }

  current(): Promise<SchedulingConfig> {
    return this.cache.get(null, () => this.read());
  }

  /** Bypasses the cache. The revision is read first, so it is never newer than the rest. */
  async read(): Promise<SchedulingConfig> {
    const row = await this.repository.find(this.database);
    const [quotas, pauses, categories] = await Promise.all([
      this.queries.quotasByTenant(),
      this.queries.pauses(),
      this.categories.all(this.database),
    ]);
    return new SchedulingConfig(row?.revision ?? 0, settingsIn(row), quotas, pauses, categories);
  }

  /** Whether the configuration is still the current one. If so, any change to it waits for the transaction. */
  async lockIfCurrent(tx: Transaction, { revision }: SchedulingConfig): Promise<boolean> {
    const isCurrent = (await this.repository.lockRevision(tx)) === revision;
    if (!isCurrent) this.cache.clear();
    return isCurrent;
  }

  saveSettings(settings: SchedulingSettings, expected: Precondition): Promise<void> {
    return this.change(async (tx) => {
      const row = await this.repository.find(tx);
      checkPrecondition(expected, schedulingSettingsEtag(settingsIn(row)), 'The scheduling');
      await this.repository.saveSettings(tx, settings);
    });
  }

  /** Pausing again replaces the reason. */
  pause(subject: PauseSubject, pausedBy: string, reason: string | null): Promise<void> {
    return this.change(async (tx) => {
      await this.repository.deletePause(tx, subject);
      await this.repository.addPause(tx, { ...subject, reason, pausedBy, pausedAt: this.clock.now() });
    });
  }

  resume(subject: PauseSubject): Promise<void> {
    return this.change((tx) => this.repository.deletePause(tx, subject));
  }

  /** Once this returns, no build is placed by the configuration as it was before the work. */
  async change(work: (tx: Transaction) => Promise<unknown>): Promise<void> {
    await this.database.transaction(async (tx) => {
      await this.repository.raiseRevision(tx);
      await work(tx);
    });
    this.events.emit('rules.changed', {});
  }
}
