import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { JobTimeZone } from './job-time-zone.entity';
import { TimerProgress } from './timer-progress.entity';

/** Stores how far the timers have been fired, and the time zones of the fleet and of single jobs. */
@Injectable()
export class TimersRepository {
  constructor(private readonly database: Database) {}

  async progress(): Promise<TimerProgress | undefined> {
    return (await this.database.manager.find(TimerProgress))[0];
  }

  async setDoneUntil(tx: Transaction, doneUntil: Date): Promise<void> {
    await tx.manager.updateAll(TimerProgress, { doneUntil });
  }

  async setFleetZone(zone: string): Promise<void> {
    await this.database.manager.updateAll(TimerProgress, { zone });
  }

  /** Takes the setting as the fleet's zone if there is none yet, or if `mayReplace` and the setting has changed. */
  async applyZoneSetting(setting: string, mayReplace: boolean): Promise<void> {
    await this.database.execute(
      'UPDATE timer_progress SET zone = ?, zoneSetting = ? WHERE zone IS NULL OR (? AND NOT zoneSetting <=> ?)',
      [setting, setting, mayReplace, setting],
    );
  }

  findJobZone(jobId: number): Promise<JobTimeZone | null> {
    return this.database.manager.findOneBy(JobTimeZone, { jobId });
  }

  async saveJobZone(sql: Sql, jobZone: JobTimeZone): Promise<void> {
    await sql.manager.upsert(JobTimeZone, jobZone, ['jobId']);
  }

  async deleteJobZone(sql: Sql, jobId: number): Promise<void> {
    await sql.manager.delete(JobTimeZone, { jobId });
  }
}
