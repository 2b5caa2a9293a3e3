import {
  freePlacesIn,
  maxPodsOf,
  membersInState,
  type PodDrainCause,
  type PoolMember,
  type PoolState,
  retryAtOf,
} from '../pool';

/** The most pods that a pool starts in one run. */
const MAX_STARTS_AT_ONCE = 50;

/** What the waiting builds would take of a pool. */
export interface PoolDemand {
  /** The names of its present pods that would get a build. */
  used: ReadonlySet<string>;
  /** How many further pods would get a build. */
  more: number;
}

export interface PoolSizing {
  add: number;
  /** Pods that have yet to be ready, and can go at once. */
  withdraw: PoolMember[];
  drain: { member: PoolMember; cause: PodDrainCause }[];
}

/** How many pods the pool may start now. After a failure it tries one at a time, until one gets ready. */
export function allowedStartsOf(pool: PoolState, now: number, backoffMs: number): number {
  const retryAt = retryAtOf(pool, backoffMs);
  const mustWait = retryAt && (now < retryAt.getTime() || membersInState(pool, 'starting').length > 0);
  return Math.max(0, Math.min(freePlacesIn(pool), mustWait ? 0 : retryAt ? 1 : MAX_STARTS_AT_ONCE));
}

const isDrained = ({ joined }: PoolMember) => Boolean(joined?.drained);

/** The pods whose controllers are up, but offline, quieting down or out of disk. */
const unfitOf = (pool: PoolState) =>
  membersInState(pool, 'unavailable').filter((it) => it.joined?.state === 'up' && !isDrained(it));

/** The pods above the pool's `max`. Those whose loss costs least go first, and those that an operator has drained go last. */
function surplusOf(pool: PoolState): PoolMember[] {
  const staying = (['starting', 'unavailable', 'idle', 'busy'] as const)
    .flatMap((it) => membersInState(pool, it))
    .sort((a, b) => Number(isDrained(a)) - Number(isDrained(b)));
  return staying.slice(0, Math.max(0, staying.length - maxPodsOf(pool)));
}

/** Outdated pods are replaced one at a time, and only while new pods get ready, so that a bad template costs the pool one pod. */
function nextOutdated(pool: PoolState): PoolMember | undefined {
  if (pool.failedStarts > 0 || membersInState(pool, 'starting', 'draining').length > 0) return undefined;
  return [...unfitOf(pool), ...membersInState(pool, 'idle'), ...membersInState(pool, 'busy')].find(
    ({ revision }) => revision !== pool.revision,
  );
}

/** Which pods to start, withdraw or drain in this run. `idleMs` says how long a pod has gone without a build. */
export function sizingOf(
  pool: PoolState,
  demand: PoolDemand,
  allowedStarts: number,
  idleMs: (member: PoolMember) => number,
): PoolSizing {
  const surplus = surplusOf(pool);
  if (surplus.length > 0) {
    const drain: PoolSizing['drain'] = surplus
      .filter(({ readyAt }) => readyAt)
      .map((member) => ({ member, cause: 'surplus' }));
    return { add: 0, withdraw: surplus.filter(({ readyAt }) => !readyAt), drain };
  }
  // A pod that is still starting from an earlier template may never get ready, and would hold the others up.
  const superseded = membersInState(pool, 'starting').filter(({ revision }) => revision !== pool.revision);
  if (superseded.length > 0) return { add: 0, withdraw: superseded, drain: [] };
  const isFree = ({ name }: PoolMember) => !demand.used.has(name);
  const lacking = Math.max(
    demand.more + Math.max(0, pool.spare - membersInState(pool, 'starting', 'idle').filter(isFree).length),
    pool.min - membersInState(pool, 'starting', 'idle', 'busy').length,
  );
  const add = Math.min(lacking, allowedStarts);
  if (add > 0) return { add, withdraw: [], drain: [] };

  const hasIdledOut = (member: PoolMember) => idleMs(member) >= pool.idleTimeout * 1000;
  const idle = membersInState(pool, 'idle').filter(isFree);
  const unneeded = Math.min(idle.length - pool.spare, membersInState(pool, 'idle', 'busy').length - pool.min);
  const drain: PoolSizing['drain'] = idle
    .filter(hasIdledOut)
    .sort((a, b) => idleMs(b) - idleMs(a))
    .slice(0, Math.max(0, unneeded))
    .map((member) => ({ member, cause: 'idle' }));
  for (const member of unfitOf(pool).filter(hasIdledOut)) drain.push({ member, cause: 'unfit' });
  const outdated = drain.length === 0 && nextOutdated(pool);
  return { add: 0, withdraw: [], drain: outdated ? [{ member: outdated, cause: 'outdated' }] : drain };
}
