import type { HistoryEntry } from './history-entry';
import type { Found, HistoryRequest } from './history-route';

export interface HistoryState {
  found: Found[];
  /** The entries that the copy must show, by number. */
  wanted: ReadonlyMap<number, HistoryEntry>;
  /** The entries of other builds that something was found of. */
  others: HistoryEntry[];
  /** The markers of the job's open attempts on this controller. */
  openMarkers: ReadonlySet<string>;
  /** A run without a marker up to this number is from before the job was adopted. */
  ownUpTo: number;
}

export interface HistoryPlan extends Pick<HistoryRequest, 'drop' | 'aside' | 'settle'> {
  write: HistoryEntry[];
  /** The numbers of the runs that are no history, and can't be set aside before they end. */
  busy: number[];
}

/** What makes a copy's runs agree with the fleet's builds. */
export function planHistory({ found, wanted, others, openMarkers, ownUpTo }: HistoryState): HistoryPlan {
  const plan: HistoryPlan = { write: [], drop: [], aside: [], settle: {}, busy: [] };
  const missing = new Map(wanted);
  for (const each of found) {
    const { number } = each;
    const entry = wanted.get(number) ?? others.find((other) => other.number === number);
    missing.delete(number);
    if (each.kind === 'stub') {
      // A run here might wait for a build that is back in the queue, and that build for the run's slot.
      if (!entry || (entry.state === 'queued' && openMarkers.size > 0)) plan.drop.push(number);
      else if (each.version !== entry.version || !each.intact) plan.write.push(entry);
      continue;
    }
    const { marker, state } = each;
    const isHistory = marker ? marker === entry?.marker : !entry?.buildId && number <= ownUpTo;
    if (state === 'announced') {
      if (entry && !(isHistory && entry.state === 'running')) plan.write.push(entry);
    } else if (isHistory) {
      if (state === 'ended' && entry?.state !== 'running') plan.settle[number] = marker;
    } else if (state === 'running' || openMarkers.has(marker ?? '')) plan.busy.push(number);
    else {
      plan.aside.push({ number, marker });
      if (wanted.has(number)) missing.set(number, wanted.get(number) as HistoryEntry);
    }
  }
  plan.write.push(...missing.values());
  // The run of an attempt on this controller comes by itself.
  plan.write = plan.write
    .filter(({ marker, state }) => state !== 'running' || !openMarkers.has(marker ?? ''))
    .sort((a, b) => a.number - b.number);
  return plan;
}

/** The numbers of the builds before `start` that a discarder which keeps so many runs would have deleted on one Jenkins. */
export function discardedBefore(start: number, entries: HistoryEntry[], keeps: number): Set<number> {
  const earlier = entries.filter(({ number }) => number < start).sort((a, b) => b.number - a.number);
  const spared = [['SUCCESS'], ['SUCCESS', 'UNSTABLE']].map((any) =>
    earlier.find((it) => any.includes(it.result ?? '')),
  );
  const old = keeps < 0 ? [] : earlier.slice(keeps);
  return new Set(old.filter((entry) => entry.result && !spared.includes(entry)).map(({ number }) => number));
}
