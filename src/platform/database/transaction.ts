import DataLoader from 'dataloader';
import type { EntityManager } from 'typeorm';
import { groupBy } from '../util/group-by';
import { storable } from './clipped-text';
import { KB, MB, portions } from '../util/sizes';
import { isDatabaseUnavailable, isDeadlock, Sql, STATEMENT_BYTES, valueLists } from './sql';

type Values = Record<string, unknown>;

/** The most text that one step may carry in a transaction that it shares. */
const SHARED_STEP_BYTES = 64 * KB;
/** With this much text, a transaction takes on no further subject. */
export const TRANSACTION_BYTES = 2 * MB;

export class TooLargeToShare extends Error {
  constructor(readonly tenant: string) {
    super('this step needs a transaction of its own');
  }
}

/**
 * One transaction. `rowsFor`, `add`, `upsert` and `set` each speak of one subject, and calls of one shape that are made
 * in the same moment share a statement. So the steps of many builds can run side by side for the price of one.
 */
export class Transaction extends Sql {
  readonly committed: (() => void)[] = [];
  /** Unrelated steps wait for its commit. */
  shared = false;
  private carried = 0;
  private readonly shapes = new Map<string, DataLoader<unknown, unknown>>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(readonly manager: EntityManager) {
    super();
  }

  /** A transaction is run again after a deadlock, so its side effects belong here. */
  afterCommit(effect: () => void): void {
    this.committed.push(effect);
  }

  /** Whoever goes through many subjects leaves the rest to the next transaction. */
  get isFull(): boolean {
    return this.carried >= TRANSACTION_BYTES;
  }

  /** A step says so before it reads or writes a tenant's text, whose size the tenant chooses. */
  countBytes(tenant: string, bytes: number): void {
    if (this.shared && bytes > SHARED_STEP_BYTES) throw new TooLargeToShare(tenant);
    this.carried += bytes;
  }

  /** The statement has one `IN (?)`. Gives those of its rows whose `column` is `key`. */
  rowsFor<Row>(statement: string, column: keyof Row, key: string | number): Promise<Row[]> {
    return this.share(statement, key, async (keys) => {
      const rows = groupBy(await this.rows<Row>(statement, [[...new Set(keys)]]), (row): unknown => row[column]);
      return keys.map((each) => rows.get(each) ?? []);
    });
  }

  add(table: string, rows: object[]): Promise<void> {
    return this.upsert(table, rows, '');
  }

  /** `assignments` say what becomes of a row that is there already. */
  async upsert(table: string, rows: object[], assignments: string): Promise<void> {
    if (!rows[0]) return;
    const columns = Object.keys(rows[0]);
    const statement = `INSERT INTO ${table} (${columns.join(', ')}) VALUES ?${assignments && ` ON DUPLICATE KEY UPDATE ${assignments}`}`;
    await this.share(statement, rows, async (all) => {
      for (const values of valueLists(columns, all.flat())) await this.execute(statement, [values]);
      return [...all];
    });
  }

  /** Sets the columns whose value is given, in a row that the transaction has locked and found to be as `expected`. */
  async set(table: string, id: number, changes: object, expected: Values = {}): Promise<void> {
    const entries = Object.entries(changes).filter(([, value]) => value !== undefined);
    const given = Object.fromEntries(entries.map(([column, value]) => [column, storable(column, value)]));
    const columns = Object.keys(given);
    await this.share(JSON.stringify([table, columns, expected]), { id, given }, async (all) => {
      for (const rows of portions(all, STATEMENT_BYTES)) await this.setAll(table, columns, rows, expected);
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

  /** One at a time, and none once the server has ended the transaction: that would be committed by itself. */
  protected override query<Result>(statement: string, values: unknown[]): Promise<Result> {
    const result = this.last.then(() => super.query<Result>(statement, values));
    this.last = result.catch((error: unknown) =>
      isDeadlock(error) || isDatabaseUnavailable(error) ? result : undefined,
    );
    this.last.catch(() => undefined);
    return result;
  }

  private share<Question, Answer>(
    shape: string,
    question: Question,
    run: (questions: readonly Question[]) => Promise<Answer[]>,
  ): Promise<Answer> {
    const runAll = (questions: readonly unknown[]) => {
      this.shapes.delete(shape);
      return run(questions as readonly Question[]);
    };
    const loader = this.shapes.get(shape) ?? new DataLoader(runAll, { cache: false });
    this.shapes.set(shape, loader);
    return loader.load(question) as Promise<Answer>;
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
