import { QueryFailedError, QueryRunnerAlreadyReleasedError } from 'typeorm';

export class DatabaseUnavailable extends Error {
  constructor(message = 'the database does not answer', options?: ErrorOptions) {
    super(message, options);
  }
}

/** The database is unavailable, and its disk is full. */
export class DatabaseFull extends DatabaseUnavailable {}

/** The commit was sent and its answer lost: the transaction may or may not have happened. */
export class CommitUnconfirmed extends DatabaseUnavailable {}

interface DriverError {
  errno?: number;
  sqlMessage?: string;
  fatal?: boolean;
}

const driverError = (error: unknown): DriverError =>
  (error instanceof QueryFailedError ? (error.driverError as DriverError) : (error as DriverError | null)) ?? {};

export const isDuplicate = (error: unknown): boolean => driverError(error).errno === 1062;
export const isDuplicateColumnOrKey = (error: unknown): boolean => [1060, 1061].includes(driverError(error).errno ?? 0);
export const isTableMissing = (error: unknown): boolean => driverError(error).errno === 1146;
export const isReferenced = (error: unknown): boolean => driverError(error).errno === 1451;
export const isParentMissing = (error: unknown): boolean => driverError(error).errno === 1452;
export const isDeadlock = (error: unknown): boolean => driverError(error).errno === 1213;

/** "Disk full", "the table is full", or any error that quotes the system's ENOSPC or EDQUOT. */
export function isDiskFull(error: unknown): boolean {
  const { errno = 0, sqlMessage = '' } = driverError(error);
  return (
    [1021, 1114].includes(errno) ||
    ([3, 1004, 1005, 1026, 1030, 1180].includes(errno) && /\b(errno|errcode|error):? (28|122)\b/i.test(sqlMessage))
  );
}

/** Servers refuse a write in different words for each way of being read-only. 165 is the storage engine's number for it. */
export function isReadOnly(error: unknown): boolean {
  const { errno = 0, sqlMessage = '' } = driverError(error);
  return [1036, 1290, 1792, 1836, 1874].includes(errno) || (errno === 1015 && /\b165\b/.test(sqlMessage));
}

const UNAVAILABLE_ERRNOS = new Set([
  // Too many connections, a Galera node that isn't ready, shutting down, lock wait, interrupted, killed, idle too long.
  1040, 1047, 1053, 1205, 1317, 1927, 4031,
  // From a proxy that has lost the server, or finds none.
  2006, 2013, 9001,
]);

export function isDatabaseUnavailable(error: unknown): boolean {
  if (error instanceof DatabaseUnavailable || error instanceof QueryRunnerAlreadyReleasedError) return true;
  const { fatal, errno } = driverError(error);
  return fatal === true || UNAVAILABLE_ERRNOS.has(errno ?? 0) || isReadOnly(error);
}
