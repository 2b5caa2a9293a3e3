import { Readable } from 'node:stream';

const AT_ONCE = 4;

/** Works on a few items at a time, and keeps their order. */
export const mapConcurrently = <Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> => Readable.from(items).map(work, { concurrency: AT_ONCE }).toArray() as Promise<Result[]>;

/** `mapConcurrently`, while the terminal shows under `title` how far the work is. */
export type MapWithProgress = <Item, Result>(
  title: string,
  items: Item[],
  work: (item: Item) => Promise<Result>,
) => Promise<Result[]>;
