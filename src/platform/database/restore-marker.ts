import type { Sql } from './sql';

/**
 * How a restore is detected. We store this number as a FLOAT, which holds it exactly, while a dump rounds it. Restarts,
 * upgrades and replication keep a row's bits. It is stored twice, in the first and the last table that a dump loads.
 */
const MARK = 16_777_215;

/**
 * `intact`: no restore is known of. `broken`: there was one, and the recovery from it is not finished. `loading`: a dump has
 * reached its first table and not its last.
 */
export type RestoreMarkerState = 'intact' | 'broken' | 'loading';

export interface RestoreMarks {
  firstMark: number | null;
  lastMark: number | null;
  era: number | null;
}

/** Select these to get `RestoreMarks`. The sum is a DOUBLE, which is sent with all its digits. */
export const MARK_COLUMNS = `(SELECT mark + 0e0 FROM aa_seal) AS firstMark, (SELECT mark + 0e0 FROM zz_seal) AS lastMark,
  (SELECT era FROM aa_seal) AS era`;

export function restoreMarkerState({ firstMark, lastMark }: RestoreMarks): RestoreMarkerState {
  if (firstMark === null || lastMark === null || (firstMark === MARK) !== (lastMark === MARK)) return 'loading';
  return firstMark === MARK ? 'intact' : 'broken';
}

/** A condition that holds until the next restore. */
export const notRestoredSince = (era: number): string =>
  `EXISTS (SELECT 1 FROM aa_seal WHERE mark = ${MARK} AND era = ${era})`;

/** Says that the database has gone back in time. docs/operating/backups.md gives operators the same statement. */
export const DECLARE_RESTORE = 'UPDATE aa_seal a, zz_seal z SET a.mark = 0, z.mark = 0';

export async function resetRestoreMarker(sql: Sql, era: number): Promise<void> {
  await sql.execute(`UPDATE aa_seal a, zz_seal z SET a.mark = ${MARK}, z.mark = ${MARK}, a.era = ?`, [era]);
}

export const readRestoreMarks = async (sql: Sql): Promise<RestoreMarks> =>
  (await sql.rows<RestoreMarks>(`SELECT ${MARK_COLUMNS}`))[0] as RestoreMarks;

/** Returns false, and changes nothing, if a recovery has begun a later era. */
export const declareRestoreIfEra = async (sql: Sql, era: number): Promise<boolean> =>
  (await sql.execute(`${DECLARE_RESTORE} WHERE a.era = ?`, [era])) > 0;
