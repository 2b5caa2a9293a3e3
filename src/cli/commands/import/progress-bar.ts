import { Readable } from 'node:stream';
import { SingleBar } from 'cli-progress';

const AT_ONCE = 4;

/** Works on a few items at a time, and keeps their order. */
export const mapConcurrently = <Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> => Readable.from(items).map(work, { concurrency: AT_ONCE }).toArray() as Promise<Result[]>;

/** The same, with a bar on stderr if that is a terminal. */
export async function withProgress<Item, Result>(
  title: string,
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const format = `${title} [{bar}] {value}/{total}, {eta_formatted} left`;
  // With linewrap off, Ctrl-C would leave the terminal that way.
  const bar = new SingleBar({ format, barsize: 30, clearOnComplete: true, linewrap: true, etaBuffer: 100 });
  bar.start(items.length, 0);
  try {
    return await mapConcurrently(items, (item) => work(item).finally(() => bar.increment()));
  } finally {
    bar.stop();
  }
}
