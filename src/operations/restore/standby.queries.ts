import { MARK_COLUMNS, type RestoreMarks } from '../../platform/database/restore-marker';
import type { Sql } from '../../platform/database/sql';
import type { StandbyRecord } from './standby.entity';

export interface StandbyStatus extends RestoreMarks, Omit<StandbyRecord, 'singleton' | 'place' | 'plainMarkersUntil'> {
  /** The database is on another server, or has another name, than when a leader last ran on it. */
  moved: boolean;
  /** The last leader gave the lease back, as it does when it is stopped. */
  resigned: boolean;
  /** `plainMarkersUntil` has yet to pass. */
  plainMarkersCount: boolean;
}

/** An SQL expression for `standby.place`. */
export const CURRENT_PLACE = "SHA2(CONCAT_WS(' ', HEX(@@hostname), @@port, HEX(@@datadir), HEX(DATABASE())), 256)";

/** One statement, so that the standby, the restore marker and the lease are seen at one moment. The doctor calls it too. */
export async function readStandby(sql: Sql): Promise<StandbyStatus> {
  const [row] = await sql.rows<StandbyStatus>(
    `SELECT state, otherSeenAt, otherSeenOn, serial, signedAt, ${MARK_COLUMNS},
       HEX(place) <> HEX(${CURRENT_PLACE}) AS moved, plainMarkersUntil > UTC_TIMESTAMP(3) AS plainMarkersCount,
       (SELECT expiresAt < renewedAt + INTERVAL 2 SECOND FROM leader_lease) AS resigned
     FROM standby`,
  );
  if (!row) throw new Error('the table "standby" is empty');
  const isTrue = (flag: unknown) => Number(flag) === 1;
  return {
    ...row,
    serial: Number(row.serial),
    moved: isTrue(row.moved),
    resigned: isTrue(row.resigned),
    plainMarkersCount: isTrue(row.plainMarkersCount),
  };
}
