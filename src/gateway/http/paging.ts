import { z } from 'zod';
import { MB, sizeOf } from '../../platform/util/sizes';
import { dtoOf } from './dto';
import { wholeNumber } from './fields';

/** A page ends with the item that takes it past this. */
export const PAGE_BYTES = 2 * MB;

const limit = wholeNumber(1, 1000).default(100);

/** For lists that run from the newest to the oldest. */
export const idPaging = { limit, cursor: wholeNumber(1).optional().describe("The previous page's nextCursor.") };
/** For lists in the order of their names. */
export const namePaging = {
  limit,
  cursor: z.string().max(1000).default('').describe("The previous page's nextCursor."),
};

export class IdPageQuery extends dtoOf(z.strictObject(idPaging)) {}
export class NamePageQuery extends dtoOf(z.strictObject(namePaging)) {}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export const pageSchema = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });

/** `rows` were read with a limit one higher, which shows whether more follow. */
export function pageOf<Row, Item>(
  rows: Row[],
  size: number,
  cursorOf: (row: Row) => string | number,
  show: (row: Row) => Item,
  weigh: (item: Item) => number = (item) => sizeOf(item),
): Page<Item> {
  const items: Item[] = [];
  let bytes = 0;
  for (const row of rows.slice(0, size)) {
    const item = show(row);
    items.push(item);
    if ((bytes += weigh(item)) > PAGE_BYTES) break;
  }
  return { items, nextCursor: rows.length > items.length ? String(cursorOf(rows[items.length - 1] as Row)) : null };
}

/** For rows that may be large, of which only keys and sizes have been read. The page says which to read whole. */
export const sizedPageOf = <Row extends { size: number }>(
  rows: Row[],
  most: number,
  cursorOf: (row: Row) => string | number,
): Page<Row> =>
  pageOf(
    rows,
    most,
    cursorOf,
    (row) => row,
    ({ size }) => Number(size),
  );

/** For rows that may be large, and whose size shows only once they are read. `read` gives so many after `last`. */
export async function pageInSteps<Row>(
  { limit: most, step }: { limit: number; step: number },
  cursorOf: (row: Row) => string | number,
  read: (count: number, last: Row | undefined) => Promise<Row[]>,
): Promise<Page<Row>> {
  const rows: Row[] = [];
  // The bytes of all but the last row, which is read only to show that more follow.
  for (let bytes = 0; rows.length <= most && bytes <= PAGE_BYTES;) {
    const count = Math.min(step, most + 1 - rows.length);
    const found = await read(count, rows.at(-1));
    for (const row of found) {
      if (rows.length > 0) bytes += sizeOf(rows.at(-1));
      rows.push(row);
    }
    if (found.length < count) break;
  }
  return pageOf(rows, most, cursorOf, (row) => row);
}

export const NEWEST = Number.MAX_SAFE_INTEGER;
