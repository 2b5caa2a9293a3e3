import {
  DRAIN_REASONS,
  type PoolMember,
  membersInState,
  maxPodsOf,
  type PoolState,
  retryAtOf,
  freePlacesIn,
} from '../pool';

/** Pods that are started in one pass. */
const MAX_STARTS_AT_ONCE = 50;

/** What the waiting builds would take of a pool. */
export interface PoolDemand {
  /** The names of the pods that it has. */
  used: ReadonlySet<string>;
  more: number;
}

export interface PoolSizing {
  add: number;
  /** Pods that have yet to be ready, and can go at once. */
  withdraw: PoolMember[];
  drain: { member: PoolMember; reason: string }[];
}

/** How many pods the pool may start now. After a failure it tries one at a time, until one gets ready. */
export function allowedStartsOf(pool: PoolState, now: number, backoffMs: number): number {
  const retryAt = retryAtOf(pool, backoffMs);
  const trying = retryAt && (now < retryAt.getTime() || membersInState(pool, 'starting').length > 0);
  return Math.max(0, Math.min(freePlacesIn(pool), trying ? 0 : retryAt ? 1 : MAX_STARTS_AT_ONCE));
}

const isDrained = ({ joined }: PoolMember) => Boolean(joined?.drained);

/** Up, but offline, quieting down or out of disk. */
const unfitOf = (pool: PoolState) =>
  membersInState(pool, 'unavailable').filter((it) => it.joined?.state === 'up' && !isDrained(it));

/** Those that cost least go first, and those that someone has drained last. */
function surplusOf(pool: PoolState): PoolMember[] {
  const staying = (['starting', 'unavailable', 'idle', 'busy'] as const)
    .flatMap((it) => membersInState(pool, it))
    .sort((a, b) => Number(isDrained(a)) - Number(isDrained(b)));
  return staying.slice(0, Math.max(0, staying.length - maxPodsOf(pool)));
}

/** One at a time, and only while new pods get ready, so that a bad template costs the pool one pod. */
function nextOutdated(pool: PoolState): PoolMember | undefined {
  if (pool.strikes > 0 || membersInState(pool, 'starting', 'draining').length > 0) return undefined;
  return [...unfitOf(pool), ...membersInState(pool, 'idle'), ...membersInState(pool, 'busy')].find(
    ({ revision }) => revision !== pool.revision,
  );
}

/** `idleMs` says how long a pod has gone without a build. */
export function sizingOf(
  pool: PoolState,
  need: PoolDemand,
  allowance: number,
  idleMs: (member: PoolMember) => number,
): PoolSizing {
  const surplus = surplusOf(pool);
  if (surplus.length > 0) {
    const drain = surplus.filter(({ readyAt }) => readyAt).map((member) => ({ member, reason: DRAIN_REASONS.surplus }));
    return { add: 0, withdraw: surplus.filter(({ readyAt }) => !readyAt), drain };
  }
  // A pod that has yet to start from an earlier template may never, and would hold the others up.
  const superseded = membersInState(pool, 'starting').filter(({ revision }) => revision !== pool.revision);
  if (superseded.length > 0) return { add: 0, withdraw: superseded, drain: [] };
  const isFree = ({ name }: PoolMember) => !need.used.has(name);
  const lacking = Math.max(
    need.more + Math.max(0, pool.spare - membersInState(pool, 'starting', 'idle').filter(isFree).length),
    pool.min - membersInState(pool, 'starting', 'idle', 'busy').length,
  );
  const add = Math.min(lacking, allowance);
  if (add > 0) return { add, withdraw: [], drain: [] };

  const isRested = (member: PoolMember) => idleMs(member) >= pool.idleTimeout * 1000;
  const idle = membersInState(pool, 'idle').filter(isFree);
  const unneeded = Math.min(idle.length - pool.spare, membersInState(pool, 'idle', 'busy').length - pool.min);
  const drain = idle
    .filter(isRested)
    .sort((a, b) => idleMs(b) - idleMs(a))
    .slice(0, Math.max(0, unneeded))
    .map((member) => ({ member, reason: DRAIN_REASONS.idle }));
  for (const member of unfitOf(pool).filter(isRested)) drain.push({ member, reason: DRAIN_REASONS.unfit });
  const outdated = drain.length === 0 && nextOutdated(pool);
  return { add: 0, withdraw: [], drain: outdated ? [{ member: outdated, reason: DRAIN_REASONS.outdated }] : drain };
}
