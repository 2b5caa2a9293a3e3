import { useEffect, useMemo, useState } from 'react';
import { yieldToBrowser } from './log-feed';
import { LogSearch } from './log-search';
import type { LogText } from './log-text';

const SLICE_MS = 10;

/** Searches between frames, and goes on whenever more of the log has been `read`. */
export function useSearch(log: LogText, read: number, needle: string) {
  const search = useMemo(() => (needle ? new LogSearch(log, needle) : null), [log, needle]);
  const [progress, setProgress] = useState({ search, count: 0, done: false });
  const [chosen, setChosen] = useState({ search, number: 0 });

  useEffect(() => {
    let wanted = true;
    void (async () => {
      for (let done = false; search && wanted && !done; await yieldToBrowser()) {
        const deadline = performance.now() + SLICE_MS;
        done = search.advance(() => performance.now() > deadline);
        setProgress({ search, count: search.count, done });
      }
    })();
    return () => void (wanted = false);
  }, [search, read]);

  const { count, done } = progress.search === search ? progress : { count: 0, done: false };
  const number = chosen.search === search ? chosen.number : 0;
  const found = count > 0;
  // This depends on `chosen`, so that stepping from the only match to itself brings it back into view.
  const current = useMemo(() => (found ? (search?.match(number) ?? null) : null), [search, number, found, chosen]);
  const step = (by: number) => found && setChosen({ search, number: (number + by + count) % count });
  return { search, count, done, number, current, step };
}
