import type { EntityManager, QueryRunner } from 'typeorm';
import { MB, portions } from '../util/sizes';
import { type EntityClass, Table } from './table';

/** The most data in one statement. Escaped, it stays far below the 16 MB that `max_allowed_packet` must allow. */
export const STATEMENT_BYTES = MB;

type Row = Record<string, unknown>;

/** The rows as lists of values, in as many portions as they need statements. */
export const valueLists = (columns: string[], rows: readonly Row[]): Iterable<unknown[][]> =>
  portions(
    rows.map((row) => columns.map((column) => row[column])),
    STATEMENT_BYTES,
  );

/** A TypeORM manager on the runner whose statements all go through `query`. The runner itself is not changed. */
export const managerSendingBy = (runner: QueryRunner, query: (...args: unknown[]) => Promise<unknown>): EntityManager =>
  runner.dataSource.createEntityManager(
    Object.create(runner, { query: { value: query }, manager: { writable: true } }) as QueryRunner,
  );

/** Where statements run: on the pool, or in a transaction. Plain reads and writes go through `manager`, which is TypeORM's. */
export abstract class Sql {
  abstract readonly manager: EntityManager;

  /** The rows as the driver gives them, with 0 and 1 for booleans and with JSON as text. */
  rows<Result>(statement: string, values: unknown[] = []): Promise<Result[]> {
    return this.manager.query<Result[]>(statement, values);
  }

  /** As `rows`, with the values of the entity's columns as TypeORM gives them. `Result` may have fewer or more columns. */
  async entities<Entity extends object, Result = Entity>(
    entity: EntityClass<Entity>,
    statement: string,
    values: unknown[] = [],
  ): Promise<Result[]> {
    const rows = await this.rows<Row>(statement, values);
    this.table(entity).hydrate(rows);
    return rows as Result[];
  }

  /** Returns how many rows matched, which is what a compare-and-set needs. */
  async execute(statement: string, values: unknown[] = []): Promise<number> {
    return (await this.manager.query<{ affectedRows: number }>(statement, values)).affectedRows;
  }

  /**
   * Cheaper than TypeORM's `insert`, and takes as many statements as the rows' size needs. All rows have the first one's
   * columns. Returns the first row's id.
   */
  async insertMany<Entity extends object>(entity: EntityClass<Entity>, values: Partial<Entity>[]): Promise<number> {
    const table = this.table(entity);
    const rows = values.map((each) => table.toRow(each));
    const columns = Object.keys(rows[0] ?? {});
    const statement = `INSERT INTO ${table.name} (${columns.join(', ')}) VALUES ?`;
    const ids: number[] = [];
    for (const portion of valueLists(columns, rows))
      ids.push((await this.manager.query<{ insertId: number }>(statement, [portion])).insertId);
    return ids[0] ?? 0;
  }

  protected table(entity: EntityClass): Table {
    return Table.of(this.manager.dataSource, entity);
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
