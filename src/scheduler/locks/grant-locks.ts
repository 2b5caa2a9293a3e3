// Decides which `lock` steps get what they ask for, by the rules of the Lockable Resources plugin.
import { type Claim, isInLine } from './claim';
import { holderOf, LockTable, type TenantLocks } from './lock-table';

/**
 * The claims that may be granted, in the order of their turns. They are given in the order in which they were asked. A
 * new claim has its first try after all that wait, whatever its priority.
 */
export function lineOf(claims: Claim[]): Claim[] {
  const present = claims.filter(isInLine);
  const line: Claim[] = [];
  for (const claim of present.filter(({ state }) => state === 'waiting')) {
    const { priority = 0, inversePrecedence } = claim.request;
    const ahead = inversePrecedence ? -1 : line.findLastIndex(({ request }) => (request.priority ?? 0) >= priority);
    line.splice(ahead + 1, 0, claim);
  }
  return [...line, ...present.filter(({ state }) => state === 'asked')];
}

/**
 * The names that each claim gets now, which are entered in the table. A claim that can't have all that it wants takes
 * nothing and keeps nothing from those behind it, so no two claims can wait for each other.
 */
export function grantLocks(table: LockTable, claims: Claim[], random?: () => number): Map<Claim, string[]> {
  const grants = new Map<Claim, string[]>();
  for (const claim of lineOf(claims)) {
    const names = table.pick(claim.request.wants, claim.request.random ? random : undefined);
    if (!names) continue;
    table.take(names, holderOf(claim));
    grants.set(claim, names);
  }
  return grants;
}

/** What is left for the builds in the queue. As on Jenkins, steps that wait go first. */
export function tableAfterSteps(locks: TenantLocks = { resources: [], claims: [] }): LockTable {
  const table = LockTable.of(locks);
  grantLocks(table, locks.claims);
  return table;
}
