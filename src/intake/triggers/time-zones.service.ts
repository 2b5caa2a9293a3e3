import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { presentValues, Settings } from '../../platform/config/settings';
import { runningInstances } from '../../platform/crypto/key-reporter';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { Log } from '../../platform/logging/log';

const DEFAULT_ZONE = "(SELECT COALESCE(zone, 'UTC') FROM timer_progress)";

/** For a query: the zone of the job's timers that state none. */
export const zoneOfJob = (jobId: string): string =>
  `COALESCE((SELECT zone FROM job_time_zones z WHERE z.jobId = ${jobId}), ${DEFAULT_ZONE})`;

/** The zones of timers that state none. They are stored, so that it makes no difference which instance leads. */
@Injectable()
export class TimeZonesService implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** The first JSCHED_TIME_ZONE counts. Another does only where no running instance could disagree. */
  async onApplicationBootstrap(): Promise<void> {
    if (!presentValues(this.settings.environment)['JSCHED_TIME_ZONE']) return;
    const setting = this.settings.env.JSCHED_TIME_ZONE;
    const alone = (await runningInstances(this.database)).length <= 1;
    await this.database.execute(
      'UPDATE timer_progress SET zone = ?, zoneSetting = ? WHERE zone IS NULL OR (? AND NOT zoneSetting <=> ?)',
      [setting, setting, alone, setting],
    );
    const zone = await this.fleetZone();
    if (zone !== setting)
      this.log.warn('JSCHED_TIME_ZONE is not the zone of the timers; "jsched time-zone" changes that', {
        setting,
        zone,
      });
  }

  async fleetZone(): Promise<string> {
    const [row] = await this.database.rows<{ zone: string }>(`SELECT ${DEFAULT_ZONE} AS zone`);
    return row?.zone ?? 'UTC';
  }

  async setFleetZone(zone: string): Promise<void> {
    await this.database.execute('UPDATE timer_progress SET zone = ?', [zone]);
  }

  async ownZoneOf(jobId: number): Promise<string | null> {
    const [row] = await this.database.rows<{ zone: string }>('SELECT zone FROM job_time_zones WHERE jobId = ?', [
      jobId,
    ]);
    return row?.zone ?? null;
  }

  async zoneOf(jobId: number): Promise<string> {
    return (await this.ownZoneOf(jobId)) ?? this.fleetZone();
  }

  /** Null leaves the job to the fleet's zone. */
  async setOwnZone(jobId: number, zone: string | null, sql: Sql = this.database): Promise<void> {
    await (zone
      ? sql.execute('REPLACE INTO job_time_zones VALUES (?, ?)', [jobId, zone])
      : sql.execute('DELETE FROM job_time_zones WHERE jobId = ?', [jobId]));
  }
}
