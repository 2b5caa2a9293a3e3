import { ReplyError } from 'ioredis';
import { QueryFailedError } from 'typeorm';
import { isDatabaseUnavailable } from '../database/database-errors';

/** SQL states for a value that was cut, is invalid, breaks a constraint, or was refused by a trigger. */
const OF_A_VALUE = /^(01|22|23|45)/;
/** Text that the column's character set lacks, which MySQL gives no such state, and a statement that is too large. */
const ERRNOS_OF_A_VALUE = [1366, 1153];

/**
 * Whether the cause of a failure lies in the item that was being worked on. A store or a machine that fails, as with a full disk or a
 * missing grant, would fail any work, and can be mended: no build is ended for that.
 */
export function isItemFault(error: unknown): boolean {
  if (!(error instanceof QueryFailedError)) {
    const { syscall, code } = (error ?? {}) as NodeJS.ErrnoException;
    return !(
      error instanceof ReplyError ||
      isDatabaseUnavailable(error) ||
      syscall ||
      code === 'ERR_WORKER_INIT_FAILED'
    );
  }
  const { sqlState = '', errno = 0 } = error.driverError as { sqlState?: string; errno?: number };
  return OF_A_VALUE.test(sqlState) || ERRNOS_OF_A_VALUE.includes(errno);
}
