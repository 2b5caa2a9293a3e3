import { Injectable } from '@nestjs/common';
import { IsNull } from 'typeorm';
import type { Sql } from '../platform/database/sql';
import type { Transaction } from '../platform/database/transaction';
import { Pause, type PauseSubject } from './pause.entity';
import type { SchedulingSettings } from './scheduling-config';
import { Scheduling } from './scheduling.entity';

/** Stores the fleet's scheduling settings and the pauses. */
@Injectable()
export class SchedulingConfigRepository {
  async find(sql: Sql): Promise<Scheduling | undefined> {
    // Raw, as a submission waits for this whenever the cache has run out.
    return (await sql.entities(Scheduling, 'SELECT * FROM scheduling'))[0];
  }

  /** The shared lock makes a change to the settings or the pauses wait for the transaction. */
  async lockRevision(tx: Transaction): Promise<number | undefined> {
    const [row] = await tx.rows<Pick<Scheduling, 'revision'>>('SELECT revision FROM scheduling LOCK IN SHARE MODE');
    return row?.revision;
  }

  /** Waits for the placements that are being committed, and makes later ones read the configuration again. */
  async raiseRevision(tx: Transaction): Promise<void> {
    await tx.manager.updateAll(Scheduling, { revision: () => 'revision + 1' });
  }

  async saveSettings(tx: Transaction, settings: SchedulingSettings): Promise<void> {
    await tx.manager.updateAll(Scheduling, { settings });
  }

  async addPause(tx: Transaction, pause: Omit<Pause, 'id'>): Promise<void> {
    await tx.manager.insert(Pause, pause);
  }

  async deletePause(tx: Transaction, { tenant, jobId }: PauseSubject): Promise<void> {
    await tx.manager.delete(Pause, { tenant: tenant ?? IsNull(), jobId: jobId ?? IsNull() });
  }
}
