import { DatabaseUnavailable } from './database-errors';

/** A reader of Aurora has only the second. The last two are one variable, whose name depends on the server. */
export const READ_ONLY_SWITCHES = ['read_only', 'innodb_read_only', 'transaction_read_only', 'tx_read_only'];

/** A server gives a switch as a number or as a word, and may have several words for "on". */
export const isSwitchedOn = (value: string | number | undefined): boolean =>
  ![undefined, 0, '0', 'OFF'].includes(value);

export function requireWritable(switches: (string | number)[]): void {
  if (switches.some(isSwitchedOn)) throw new DatabaseUnavailable('the database is read-only');
}
