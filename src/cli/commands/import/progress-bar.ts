import { SingleBar } from 'cli-progress';
import { mapConcurrently } from '../../../interop/import/command-line/map-concurrently';

/** Works on a few items at a time, with a progress bar on stderr if that is a terminal. */
export async function withProgress<Item, Result>(
  title: string,
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const format = `${title} [{bar}] {value}/{total}, {eta_formatted} left`;
  // With line wrapping switched off, Ctrl-C would leave the terminal that way.
  const bar = new SingleBar({ format, barsize: 30, clearOnComplete: true, linewrap: true, etaBuffer: 100 });
  bar.start(items.length, 0);
  try {
    return await mapConcurrently(items, (item) => work(item).finally(() => bar.increment()));
  } finally {
    bar.stop();
  }
}
