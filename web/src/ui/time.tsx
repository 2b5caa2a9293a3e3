import { useSyncExternalStore } from 'react';
import { useFormats } from '../i18n/format';

const listeners = new Set<() => void>();
let now = Date.now();

setInterval(() => {
  now = Date.now();
  if (!document.hidden) for (const listener of listeners) listener();
}, 1000);

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The present time, updated once a second. */
export const useNow = (): number => useSyncExternalStore(subscribe, () => now);

export function When({ at }: { at: string }) {
  const format = useFormats();
  return (
    <time className="nowrap" dateTime={at} title={format.dateTime(at)}>
      {format.fromNow(at, useNow())}
    </time>
  );
}

/** The time between two moments. Without `until`, it counts on in whole seconds. */
export function Elapsed({ from, until }: { from: string; until?: string | null }) {
  const present = useNow();
  const ms = until ? Date.parse(until) - Date.parse(from) : Math.floor((present - Date.parse(from)) / 1000) * 1000;
  return <span className="nowrap">{useFormats().duration(ms)}</span>;
}
