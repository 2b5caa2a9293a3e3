import DataLoader from 'dataloader';
import type { EntityManager, QueryRunner } from 'typeorm';
import { groupBy } from '../util/group-by';
import { KB, MB, portions } from '../util/sizes';
import { isDatabaseUnavailable, isDeadlock } from './database-errors';
import { managerSendingBy, Sql, STATEMENT_BYTES, valueLists } from './sql';
import type { EntityClass } from './table';

type Values = Record<string, unknown>;

/** The most text that one step may carry in a transaction that it shares. */
const SHARED_STEP_BYTES = 64 * KB;
/** Once it has handled this much text, a transaction takes on no further build. */
export const TRANSACTION_BYTES = 2 * MB;

export class TooLargeToShare extends Error {
  constructor(readonly tenant: string) {
    super('this step needs a transaction of its own');
  }
}

/**
 * A manager that sends one statement at a time and none once the server has ended the transaction. Such a statement would be
 * committed by itself.
 */
function oneAtATime(runner: QueryRunner): EntityManager {
  const send = runner.query.bind(runner) as (...args: unknown[]) => Promise<unknown>;
  let last: Promise<unknown> = Promise.resolve();
  const query = (...args: unknown[]) => {
    const result = last.then(() => send(...args));
    last = result.catch((error: unknown) => (isDeadlock(error) || isDatabaseUnavailable(error) ? result : undefined));
    last.catch(() => undefined);
    return result;
  };
  return managerSendingBy(runner, query);
}

/**
 * One transaction. A call of `rowsFor`, `add`, `upsert` or `set` is about one build, and calls of one shape that are made in
 * the same moment share a statement. So the steps of many builds can run side by side for the price of one.
 */
export class Transaction extends Sql {
  readonly manager: EntityManager;
  readonly committed: (() => void)[] = [];
  /** Whether the steps of unrelated builds wait for its commit. */
  shared = false;
  private countedBytes = 0;
  private readonly shapes = new Map<string, DataLoader<unknown, unknown>>();

  constructor(runner: QueryRunner) {
    super();
    this.manager = oneAtATime(runner);
  }

  /** A transaction is run again after a deadlock, so its side effects belong here. */
  afterCommit(effect: () => void): void {
    this.committed.push(effect);
  }

  /** A caller that goes through many builds then leaves the rest to the next transaction. */
  get isFull(): boolean {
    return this.countedBytes >= TRANSACTION_BYTES;
  }

  /** A step calls this before it reads or writes text whose size a tenant chooses. */
  countBytes(tenant: string, bytes: number): void {
    if (this.shared && bytes > SHARED_STEP_BYTES) throw new TooLargeToShare(tenant);
    this.countedBytes += bytes;
  }

  /**
   * The statement has one `IN (?)`. Gives those of its rows whose `column` is `key`. With `entity`, their values are
   * converted as by `entities`.
   */
  rowsFor<Row>(statement: string, column: keyof Row, key: string | number, entity?: EntityClass): Promise<Row[]> {
    return this.share(statement, key, async (keys) => {
      const values = [[...new Set(keys)]];
      const found = await (entity
        ? this.entities<object, Row>(entity, statement, values)
        : this.rows<Row>(statement, values));
      const rows = groupBy(found, (row): unknown => row[column]);
      return keys.map((each) => rows.get(each) ?? []);
    });
  }

  add<Entity extends object>(entity: EntityClass<Entity>, rows: Partial<Entity>[]): Promise<void> {
    return this.upsert(entity, rows, '');
  }

  /** `assignments` say what becomes of a row that is there already. All rows have the first one's columns. */
  async upsert<Entity extends object>(
    entity: EntityClass<Entity>,
    values: Partial<Entity>[],
    assignments: string,
  ): Promise<void> {
    const table = this.table(entity);
    const rows = values.map((each) => table.toRow(each));
    if (!rows[0]) return;
    const columns = Object.keys(rows[0]);
    const statement = `INSERT INTO ${table.name} (${columns.join(', ')}) VALUES ?${assignments && ` ON DUPLICATE KEY UPDATE ${assignments}`}`;
    await this.share(statement, rows, async (all) => {
      for (const portion of valueLists(columns, all.flat())) await this.execute(statement, [portion]);
      return [...all];
    });
  }

  /** Sets the columns whose value is given, in a row that the transaction has locked and found to be as `expected`. */
  async set<Entity extends object>(
    entity: EntityClass<Entity>,
    id: number,
    changes: Partial<Entity>,
    expected: Partial<Entity> = {},
  ): Promise<void> {
    const table = this.table(entity);
    const given = table.toRow(Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)));
    const columns = Object.keys(given);
    await this.share(JSON.stringify([table.name, columns, expected]), { id, given }, async (all) => {
      for (const rows of portions(all, STATEMENT_BYTES))
        await this.setAll(table.name, columns, rows, table.toRow(expected));
      return [...all];
    });
  }

  private async setAll(table: string, columns: string[], rows: { id: number; given: Values }[], expected: Values) {
    const assignments = columns.map((column) =>
      rows.every((row) => row.given[column] === rows[0]?.given[column])
        ? { text: `${column} = ?`, values: [rows[0]?.given[column]] }
        : {
            text: `${column} = CASE id ${'WHEN ? THEN ? '.repeat(rows.length)}END`,
            values: rows.flatMap((row) => [row.id, row.given[column]]),
          },
    );
    const conditions = Object.keys(expected).map((column) => ` AND ${column} = ?`);
    const ids = rows.map((row) => row.id);
    const matched = await this.execute(
      `UPDATE ${table} FORCE INDEX (PRIMARY) SET ${assignments.map(({ text }) => text).join(', ')} WHERE id IN (?)${conditions.join('')}`,
      [...assignments.flatMap(({ values }) => values), ids, ...Object.values(expected)],
    );
    if (matched !== ids.length) throw new Error(`one of the ${table} ${ids.join(', ')} changed while it was locked`);
  }

  private share<Input, Output>(
    shape: string,
    input: Input,
    run: (inputs: readonly Input[]) => Promise<Output[]>,
  ): Promise<Output> {
    const runAll = (inputs: readonly unknown[]) => {
      this.shapes.delete(shape);
      return run(inputs as readonly Input[]);
    };
    const loader = this.shapes.get(shape) ?? new DataLoader(runAll, { cache: false });
    this.shapes.set(shape, loader);
    return loader.load(input) as Promise<Output>;
  }
}

/** Like `Promise.all`, but no work is still sending statements when a failure rolls their transaction back. */
export async function allOf<T>(works: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(works);
  return Promise.all(works);
}

/** The assignments of an upsert that gives these columns their new values. */
export const overwriting = (row: object): string =>
  Object.keys(row)
    .map((column) => `${column} = VALUES(${column})`)
    .join(', ');
