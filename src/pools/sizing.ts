import { DRAINS, type Member, membersThat, mostOf, type Pool, retryAtOf, roomIn } from './pool';

/** Pods that are started in one pass. */
const MOST_AT_ONCE = 50;

/** What the waiting builds would take of a pool. */
export interface Need {
  /** The names of the pods that it has. */
  used: ReadonlySet<string>;
  more: number;
}

export interface Sizing {
  add: number;
  /** Pods that have yet to be ready, and can go at once. */
  withdraw: Member[];
  drain: { member: Member; reason: string }[];
}

/** How many pods the pool may start now. After a failure it tries one at a time, until one gets ready. */
export function allowanceOf(pool: Pool, now: number, backoffMs: number): number {
  const retryAt = retryAtOf(pool, backoffMs);
  const trying = retryAt && (now < retryAt.getTime() || membersThat(pool, 'starting').length > 0);
  return Math.max(0, Math.min(roomIn(pool), trying ? 0 : retryAt ? 1 : MOST_AT_ONCE));
}

const isKept = ({ joined }: Member) => Boolean(joined?.drained);

/** Up, but offline, quieting down or out of disk. */
const unfitOf = (pool: Pool) =>
  membersThat(pool, 'unavailable').filter((it) => it.joined?.state === 'up' && !isKept(it));

/** Those that cost least go first, and those that someone has drained last. */
function surplusOf(pool: Pool): Member[] {
  const staying = (['starting', 'unavailable', 'idle', 'busy'] as const)
    .flatMap((it) => membersThat(pool, it))
    .sort((a, b) => Number(isKept(a)) - Number(isKept(b)));
  return staying.slice(0, Math.max(0, staying.length - mostOf(pool)));
}

/** One at a time, and only while new pods get ready, so that a bad template costs the pool one pod. */
function nextOutdated(pool: Pool): Member | undefined {
  if (pool.strikes > 0 || membersThat(pool, 'starting', 'draining').length > 0) return undefined;
  return [...unfitOf(pool), ...membersThat(pool, 'idle'), ...membersThat(pool, 'busy')].find(
    ({ revision }) => revision !== pool.revision,
  );
}

/** `idleMs` says how long a pod has gone without a build. */
export function sizingOf(pool: Pool, need: Need, allowance: number, idleMs: (member: Member) => number): Sizing {
  const surplus = surplusOf(pool);
  if (surplus.length > 0) {
    const drain = surplus.filter(({ readyAt }) => readyAt).map((member) => ({ member, reason: DRAINS.surplus }));
    return { add: 0, withdraw: surplus.filter(({ readyAt }) => !readyAt), drain };
  }
  // A pod that has yet to start from an earlier template may never, and would hold the others up.
  const superseded = membersThat(pool, 'starting').filter(({ revision }) => revision !== pool.revision);
  if (superseded.length > 0) return { add: 0, withdraw: superseded, drain: [] };
  const isFree = ({ name }: Member) => !need.used.has(name);
  const lacking = Math.max(
    need.more + Math.max(0, pool.spare - membersThat(pool, 'starting', 'idle').filter(isFree).length),
    pool.min - membersThat(pool, 'starting', 'idle', 'busy').length,
  );
  const add = Math.min(lacking, allowance);
  if (add > 0) return { add, withdraw: [], drain: [] };

  const isRested = (member: Member) => idleMs(member) >= pool.idleTimeout * 1000;
  const idle = membersThat(pool, 'idle').filter(isFree);
  const unneeded = Math.min(idle.length - pool.spare, membersThat(pool, 'idle', 'busy').length - pool.min);
  const drain = idle
    .filter(isRested)
    .sort((a, b) => idleMs(b) - idleMs(a))
    .slice(0, Math.max(0, unneeded))
    .map((member) => ({ member, reason: DRAINS.idle }));
  for (const member of unfitOf(pool).filter(isRested)) drain.push({ member, reason: DRAINS.unfit });
  const outdated = drain.length === 0 && nextOutdated(pool);
  return { add: 0, withdraw: [], drain: outdated ? [{ member: outdated, reason: DRAINS.outdated }] : drain };
}
