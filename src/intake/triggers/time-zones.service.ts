import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { presentValues, Settings } from '../../platform/config/settings';
import { runningInstances } from '../../platform/crypto/keys.repository';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { Log } from '../../platform/logging/log';
import { TimersRepository } from './timers.repository';

/**
 * The time zones of timers without a `TZ=` line. They are stored, so that it makes no difference which instance leads.
 */
@Injectable()
export class TimeZonesService implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly repository: TimersRepository,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /**
   * The first JSCHED_TIME_ZONE is stored. A changed value replaces it only if no other instance runs that could
   * disagree.
   */
  async onApplicationBootstrap(): Promise<void> {
    if (!presentValues(this.settings.environment)['JSCHED_TIME_ZONE']) return;
    const setting = this.settings.env.JSCHED_TIME_ZONE;
    const alone = (await runningInstances(this.database)).length <= 1;
    await this.repository.applyZoneSetting(setting, alone);
    const zone = await this.fleetZone();
    if (zone !== setting)
      this.log.warn('JSCHED_TIME_ZONE is not the zone of the timers; "jsched time-zone" changes that', {
        setting,
        zone,
      });
  }

  async fleetZone(): Promise<string> {
    return (await this.repository.progress())?.zone ?? 'UTC';
  }

  async setFleetZone(zone: string): Promise<void> {
    await this.repository.setFleetZone(zone);
  }

  async ownZoneOf(jobId: number): Promise<string | null> {
    return (await this.repository.findJobZone(jobId))?.zone ?? null;
  }

  async zoneOf(jobId: number): Promise<string> {
    return (await this.ownZoneOf(jobId)) ?? this.fleetZone();
  }

  /** Null leaves the job to the fleet's zone. */
  async setOwnZone(jobId: number, zone: string | null, sql: Sql = this.database): Promise<void> {
    await (zone ? this.repository.saveJobZone(sql, { jobId, zone }) : this.repository.deleteJobZone(sql, jobId));
  }
}
