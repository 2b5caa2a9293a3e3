// Promise 7: a lock has one holder in the whole fleet and is freed after it, and a parent starts its child once.
// All three are judged by the controllers' ledgers.
import { groupBy } from './group-by.mjs';
import { seconds, violation } from './rules.mjs';

/** Far longer than a hand-over. A run that is stuck goes on for longer still before it is given up. */
const LEFT_OVER_MS = 10_000;

const nameOf = ({ controller, ref, number }) => `${ref} (${controller} #${number})`;

/** The execution of an attempt that was given up counts like any other: it is still inside. */
function* overlaps(lock, holds) {
  let holder;
  for (const hold of holds.toSorted((a, b) => a.from - b.from)) {
    if (hold.from < holder?.until) {
      const detail = `${nameOf(hold.execution)} went in ${seconds(holder.until - hold.from)} before ${nameOf(holder.execution)} left`;
      yield violation('two-holders', `the lock ${lock}`, detail);
    }
    if (!(holder?.until > hold.until)) holder = hold;
  }
}

/** A run ends with one more build for each lock, so a lock that was never freed has someone waiting for it. */
function* leftOver(lock, holds, { executions, endedAt }) {
  const freeSince = Math.max(0, ...holds.map(({ until }) => until));
  const waiter = executions.find((it) => it.lock === lock && it.finishedAt === null);
  const waitedMs = waiter && endedAt - Math.max(freeSince, waiter.startedAt);
  if (waitedMs > LEFT_OVER_MS)
    yield violation(
      'lock-left-over',
      `the lock ${lock}`,
      `${nameOf(waiter)} waited ${seconds(waitedMs)} with nobody inside`,
    );
}

export function* checkSteps(evidence) {
  const { holds, executions, builds } = evidence;
  const byLock = groupBy(holds, ({ lock }) => lock);
  for (const lock of new Set(executions.flatMap((it) => it.lock ?? []))) {
    yield* overlaps(lock, byLock.get(lock) ?? []);
    yield* leftOver(lock, byLock.get(lock) ?? [], evidence);
  }
  const byRef = groupBy(executions, ({ ref }) => ref);
  for (const { ref, parent } of builds.filter((build) => build.parent)) {
    const ran = (byRef.get(ref) ?? []).filter(({ replay }) => !replay);
    if (ran.length > 1) yield violation('child-doubled', parent, `its child ran as ${ran.map(nameOf).join(', ')}`);
  }
}
