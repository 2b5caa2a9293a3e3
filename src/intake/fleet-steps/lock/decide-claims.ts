// What becomes of a tenant's `lock` steps now. Nothing is stored here.
import { quoted } from '../../../platform/text/words';
import { type Claim, isInLine, isUndecided } from '../../../scheduler/locks/claim';
import { keysInState, lockKeyOf } from '../../../scheduler/locks/forgotten-locks';
import { grantLocks } from '../../../scheduler/locks/grant-locks';
import { holderOf, type LockTable } from '../../../scheduler/locks/lock-table';
import type { Question } from '../fleet-step';

export type ClaimChange = { claim: Claim } & (
  | { state: 'held'; names: string[] }
  | { state: 'waiting' | 'skipped' }
  | { state: 'failed'; failure: string }
  /** It loses that one of its locks. */
  | { state: 'revoked'; name: string; failure: string }
);

interface Moment {
  now: number;
  /** When the database was last restored. */
  restoredAt: number;
  random?: () => number;
}

const forgotten = (name: string, why: string) =>
  `Jenkins Scheduler: this step ends, as ${name} ${why} while the scheduler didn't know that the step held it.`;

/**
 * For a step that holds locks of which the database knows nothing: that was restored, or Jenkins has resumed the run from
 * before it released them. It keeps them unless they have gone to another since. A holder from before a restore had
 * released them in the time that was lost.
 */
function readmit(
  claim: Claim,
  keys: string[],
  table: LockTable,
  claims: Claim[],
  { restoredAt }: Moment,
): ClaimChange[] {
  const candidates = claim.request.wants.flatMap((want) => table.candidatesOf(want));
  const known = new Map(candidates.map((name) => [lockKeyOf(claim.tenant, name), name]));
  const names = keys.flatMap((key) => known.get(key) ?? []);
  if (names.length < keys.length)
    return [{ claim, state: 'failed', failure: forgotten('one of its resources', 'was removed') }];
  const changes: ClaimChange[] = [];
  for (const name of names.filter((it) => table.holders.has(it))) {
    const lock = `the lock ${quoted(name)}`;
    const rival = claims.find((it) => it.names.includes(name) && it.buildId === table.holders.get(name)?.buildId);
    if (!rival?.grantedAt || rival.grantedAt.getTime() >= restoredAt)
      return [{ claim, state: 'failed', failure: forgotten(lock, 'went to another build') }];
    const failure = `Jenkins Scheduler: this step ends, as ${lock} went to build ${claim.buildId} in a time that a restore has forgotten.`;
    changes.push({ claim: rival, state: 'revoked', name, failure });
  }
  table.take(names, holderOf(claim));
  return [...changes, { claim, state: 'held', names }];
}

/** `questions` are by id. The table gets what is granted. */
export function decideClaims(
  table: LockTable,
  claims: Claim[],
  questions: ReadonlyMap<number | null, Pick<Question, 'told' | 'heard'>>,
  moment: Moment,
): ClaimChange[] {
  const changes: ClaimChange[] = [];
  const undecided: Claim[] = [];
  for (const claim of claims.filter(isUndecided)) {
    const keys = [...new Set(keysInState(questions.get(claim.questionId)?.told))];
    const { timeout, title } = claim.request;
    if (keys.length > 0) changes.push(...readmit(claim, keys, table, claims, moment));
    else if (claim.state === 'waiting' && timeout && moment.now - claim.createdAt.getTime() >= timeout.ms) {
      const failure = `[${title}] timed out waiting for resource allocation after ${timeout.text}`;
      changes.push({ claim, state: 'failed', failure });
    } else if (isInLine(claim)) undecided.push(claim);
  }
  // No lock is known to be free, and none to be taken, so `skipIfLocked` waits too.
  if (table.forgotten?.unheard) return changes;
  const grants = grantLocks(table, undecided, moment.random);
  for (const claim of undecided) {
    const names = grants.get(claim);
    // A step that isn't heard keeps its turn, but gets nothing: if its controller has died, the lock would be stuck.
    if (!questions.get(claim.questionId)?.heard) {
      if (names) table.take(names, { ...holderOf(claim), isNext: true });
    } else if (names) changes.push({ claim, state: 'held', names });
    else if (claim.state === 'asked')
      changes.push({ claim, state: claim.request.skipIfLocked ? 'skipped' : 'waiting' });
  }
  return changes;
}
