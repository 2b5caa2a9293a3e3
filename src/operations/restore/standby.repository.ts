import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { DECLARE_RESTORE, MARK_COLUMNS, type RestoreMarks } from '../../platform/database/restore-marker';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';

/**
 * `watching`: it was restored, and waits to see whether the signs of life on its controllers change. `unsure`: no
 * controller could show that. `copy`: they changed, so only an operator can end it. `moved`: it is in another place than
 * its last leader knew, and no controller has shown yet that it is no copy. That one is never stored.
 */
export const STANDBY_STATES = ['watching', 'unsure', 'copy', 'moved'] as const;
export type StandbyState = (typeof STANDBY_STATES)[number];

export interface StandbyStatus extends RestoreMarks {
  state: StandbyState | null;
  otherSeenAt: Date | null;
  otherSeenOn: string | null;
  serial: number;
  signedAt: Date | null;
  moved: boolean;
  /** The last leader gave the lease back, as it does when it is stopped. */
  resigned: boolean;
  plainMarkersCount: boolean;
}

const HERE = "SHA2(CONCAT_WS(' ', HEX(@@hostname), @@port, HEX(@@datadir), HEX(DATABASE())), 256)";

export async function readStandby(sql: Sql): Promise<StandbyStatus> {
  const [row] = await sql.rows<StandbyStatus>(
    `SELECT state, otherSeenAt, otherSeenOn, serial, signedAt, ${MARK_COLUMNS},
       HEX(place) <> HEX(${HERE}) AS moved, plainMarkersUntil > UTC_TIMESTAMP(3) AS plainMarkersCount,
       (SELECT expiresAt < renewedAt + INTERVAL 2 SECOND FROM leader_lease) AS resigned
     FROM standby`,
  );
  if (!row) throw new Error('the table "standby" is empty');
  const holds = (flag: unknown) => Number(flag) === 1;
  return {
    ...row,
    serial: Number(row.serial),
    moved: holds(row.moved),
    resigned: holds(row.resigned),
    plainMarkersCount: holds(row.plainMarkersCount),
  };
}

/** The table `standby`: whether the database may be a copy, and how far its signs of life have counted. */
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
    await tx.execute(`UPDATE standby SET serial = serial + 1, signedAt = ?, place = ${HERE}`, [this.clock.now()]);
  }

  /** Has the database of that era treated as restored. With `runsOn`, another installation is known to drive that controller. */
  async declareBehind(era: number, runsOn?: string): Promise<void> {
    await this.database.transaction(async (tx) => {
      if (!(await tx.execute(`${DECLARE_RESTORE} WHERE a.era = ?`, [era])) || !runsOn) return;
      await tx.execute("UPDATE standby SET state = 'copy', otherSeenAt = ?, otherSeenOn = ?", [
        this.clock.now(),
        runsOn,
      ]);
    });
  }

  async begin(sql: Sql): Promise<void> {
    await sql.execute("UPDATE standby SET state = IF(state = 'copy', state, 'watching'), plainMarkersUntil = NULL");
  }

  async recordOtherActivity(controller: string): Promise<void> {
    await this.database.execute(
      "UPDATE standby SET state = 'copy', otherSeenAt = ?, otherSeenOn = ? WHERE state IS NOT NULL",
      [this.clock.now(), controller],
    );
  }

  async becomeUnsure(): Promise<void> {
    await this.database.execute("UPDATE standby SET state = 'unsure' WHERE state = 'watching'");
  }

  /** The serial stays, as the original may be alive: on a controller that is registered later, its sign is the higher. */
  async endWithoutControllers(): Promise<void> {
    await this.database.execute(
      `UPDATE standby SET state = NULL, place = ${HERE} WHERE state IN ('watching', 'unsure')`,
    );
  }

  /**
   * Ends it if it is in one of those states. The time is above every serial that another installation has counted to, so
   * one that still runs finds itself behind, and stands by.
   */
  async end(sql: Sql, from: readonly StandbyState[]): Promise<boolean> {
    const ended = await sql.execute(
      `UPDATE standby SET state = NULL, otherSeenAt = NULL, otherSeenOn = NULL, serial = GREATEST(serial, ?), place = ${HERE}
       WHERE COALESCE(state, 'moved') IN (?)`,
      [this.clock.now().getTime(), from],
    );
    return ended > 0;
  }
}
