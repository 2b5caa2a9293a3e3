import { type EntityManager, QueryFailedError, QueryRunnerAlreadyReleasedError } from 'typeorm';
import { storable } from './clipped-text';
import { MB, portions } from '../util/sizes';

/** Of the rows in one statement. Escaped, they stay far below the 16 MB that `max_allowed_packet` must allow. */
export const STATEMENT_BYTES = MB;

/** The rows as lists of values, in as many portions as they need statements. */
export const valueLists = (columns: string[], rows: readonly object[]): Iterable<unknown[][]> =>
  portions(
    rows.map((row) => columns.map((column) => storable(column, (row as Record<string, unknown>)[column]))),
    STATEMENT_BYTES,
  );

/** Where statements run: on the pool, or in a transaction. */
export abstract class Sql {
  abstract readonly manager: EntityManager;

  rows<Row>(statement: string, values: unknown[] = []): Promise<Row[]> {
    return this.query<Row[]>(statement, values);
  }

  /** Returns how many rows matched, which is what a compare-and-set needs. */
  async execute(statement: string, values: unknown[] = []): Promise<number> {
    return (await this.query<{ affectedRows: number }>(statement, values)).affectedRows;
  }

  /** Sets the columns whose value is given. Returns whether any row matched. */
  async update(table: string, changes: object, where: string, values: unknown[]): Promise<boolean> {
    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    const assignments = given.map(([column]) => `${column} = ?`).join(', ');
    return (
      (await this.execute(`UPDATE ${table} SET ${assignments} WHERE ${where}`, [
        ...given.map(([column, value]) => storable(column, value)),
        ...values,
      ])) > 0
    );
  }

  /** For rows that all have the first one's columns. Returns the first row's id. */
  async insert(table: string, rows: object[]): Promise<number> {
    const columns = Object.keys(rows[0] ?? {});
    const statement = `INSERT INTO ${table} (${columns.join(', ')}) VALUES ?`;
    const ids: number[] = [];
    for (const values of valueLists(columns, rows))
      ids.push((await this.query<{ insertId: number }>(statement, [values])).insertId);
    return ids[0] ?? 0;
  }

  protected query<Result>(statement: string, values: unknown[]): Promise<Result> {
    return this.manager.query<Result>(statement, values);
  }
}

/** One connection, on which each statement commits by itself. */
export class Session extends Sql {
  constructor(readonly manager: EntityManager) {
    super();
  }
}

/** The id that the table's next row gets. MySQL's information_schema may give a counter that is a day old. */
export async function nextIdOf(sql: Sql, table: string): Promise<number> {
  const [shown] = await sql.rows<{ 'Create Table': string }>(`SHOW CREATE TABLE ${table}`);
  return Number(/ AUTO_INCREMENT=(\d+)/.exec(shown?.['Create Table'] ?? '')?.[1] ?? 1);
}

/** Joins the conditions whose value is given. Each has one `?`. */
export function whereAll(conditions: Record<string, unknown>): [string, unknown[]] {
  const given = Object.entries(conditions).filter(([, value]) => value !== undefined);
  return [given.map(([condition]) => condition).join(' AND ') || 'TRUE', given.map(([, value]) => value)];
}

export class DatabaseUnavailable extends Error {
  constructor(message = 'the database does not answer', options?: ErrorOptions) {
    super(message, options);
  }
}

/** It is away, and its disk is full. */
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

/** Too many connections, shutting down, lock wait, read-only after a failover, interrupted, killed, idle too long. */
const UNAVAILABLE_ERRNOS = new Set([1040, 1053, 1205, 1290, 1317, 1927, 4031]);

export function isDatabaseUnavailable(error: unknown): boolean {
  if (error instanceof DatabaseUnavailable || error instanceof QueryRunnerAlreadyReleasedError) return true;
  const { fatal, errno } = driverError(error);
  return fatal === true || UNAVAILABLE_ERRNOS.has(errno ?? 0);
}
