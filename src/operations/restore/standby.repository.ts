import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { declareRestoreIfEra } from '../../platform/database/restore-marker';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import type { StandbyState } from './standby-state';
import { StandbyRecord } from './standby.entity';
import { CURRENT_PLACE, readStandby, type StandbyStatus } from './standby.queries';

/** The table `standby`. */
@Injectable()
export class StandbyRepository {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  read(): Promise<StandbyStatus> {
    return readStandby(this.database);
  }

  /** The serial is committed before any sign bears it, so a higher one on a controller comes from another database. */
  async nextSerial(tx: Transaction): Promise<void> {
    await tx.execute(`UPDATE standby SET serial = serial + 1, signedAt = ?, place = ${CURRENT_PLACE}`, [
      this.clock.now(),
    ]);
  }

  /** Breaks the restore marker of that era. With `runsOn`, another installation is known to drive that controller. */
  async declareRestored(era: number, runsOn?: string): Promise<void> {
    await this.database.transaction(async (tx) => {
      if (!(await declareRestoreIfEra(tx, era)) || !runsOn) return;
      await tx.manager.updateAll(StandbyRecord, this.otherSeenOn(runsOn));
    });
  }

  /** After a restore. A database that is known to be a clone stays so. */
  async begin(sql: Sql): Promise<void> {
    await sql.execute("UPDATE standby SET state = IF(state = 'copy', state, 'watching'), plainMarkersUntil = NULL");
  }

  async recordOtherActivity(controller: string): Promise<void> {
    await this.database.manager.update(StandbyRecord, { state: Not(IsNull()) }, this.otherSeenOn(controller));
  }

  async becomeUnsure(): Promise<void> {
    await this.database.manager.update(StandbyRecord, { state: 'watching' }, { state: 'unsure' });
  }

  /** The serial stays, as the original may be alive: on a controller that is registered later, its sign is the higher. */
  async endWithoutControllers(): Promise<void> {
    await this.database.execute(
      `UPDATE standby SET state = NULL, place = ${CURRENT_PLACE} WHERE state IN ('watching', 'unsure')`,
    );
  }

  /**
   * Ends the standby if it is in one of those states. The serial jumps to the present time, which is above any that another
   * installation has counted to. So one that still runs finds itself behind, and goes on standby.
   */
  async end(sql: Sql, from: readonly StandbyState[]): Promise<boolean> {
    const ended = await sql.execute(
      `UPDATE standby SET state = NULL, otherSeenAt = NULL, otherSeenOn = NULL, serial = GREATEST(serial, ?), place = ${CURRENT_PLACE}
       WHERE COALESCE(state, 'moved') IN (?)`,
      [this.clock.now().getTime(), from],
    );
    return ended > 0;
  }

  private otherSeenOn(controller: string): Partial<StandbyRecord> {
    return { state: 'copy', otherSeenAt: this.clock.now(), otherSeenOn: controller };
  }
}
