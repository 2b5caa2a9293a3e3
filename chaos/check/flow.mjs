// Promise 3: no slot stays free while a build that may use it waits, and equals start in order.
import { groupBy } from './group-by.mjs';
import { seconds, violation } from './rules.mjs';

/** Longer than the slowest poll and the slowest sweep, with room for a busy machine. */
const IDLE_MS = 6000;
/** Leaders read the database's clock with some error. */
const ORDER_SLACK_MS = 25;
/** A build that is queued again misses the round of placements that is under way. */
const REQUEUE_SLACK_MS = 2500;

/** The spans in which a build waited for a slot. */
function waitsOf({ acceptedAt, attempts, final }) {
  if (!final || acceptedAt === undefined) return [];
  const starts = [acceptedAt, ...attempts.map(({ to }) => Math.max(to, acceptedAt))];
  return starts
    .map((from, index) => ({ from, to: attempts[index]?.from ?? final.finishedAt, first: index === 0 }))
    .filter(({ from, to }) => from < to);
}

/** The spans for which single slots stayed free. Slots are alike, so a use takes the one that has been free longest. */
function freeSpans(uses, slots) {
  const steps = uses
    .flatMap(({ from, to }) => [
      { at: from, change: 1 },
      { at: to, change: -1 },
    ])
    .sort((a, b) => a.at - b.at || b.change - a.change);
  const spans = Array.from({ length: slots }, () => ({ from: -Infinity, to: Infinity }));
  const free = [...spans];
  let taken = 0;
  for (const { at, change } of steps) {
    taken += change;
    if (change === 1 && taken <= slots) free.shift().to = at;
    if (change === -1 && taken < slots) {
      const span = { from: at, to: Infinity };
      spans.push(span);
      free.push(span);
    }
  }
  return spans;
}

function* idleSlots({ builds, controllers, timeline }) {
  const attempts = groupBy(
    builds.flatMap((build) => build.attempts),
    ({ controller }) => controller,
  );
  const waits = builds
    .filter(({ policy }) => !policy.serial)
    .flatMap((build) => waitsOf(build).map((wait) => ({ ...wait, build })))
    .filter(({ from, to }) => to - from > IDLE_MS);
  for (const [name, { executors, labels, loadHook }] of Object.entries(controllers)) {
    const uses = (attempts.get(name) ?? []).flatMap((attempt) => [
      attempt,
      ...attempt.executions
        .map(({ startedAt, until, replay }) => ({
          from: replay ? startedAt : Math.max(startedAt, attempt.to),
          to: until,
        }))
        .filter(({ from, to }) => from < to),
    ]);
    const fitting = waits.filter(
      ({ build: { label, policy } }) => (!label || labels.includes(label)) && (loadHook || !policy.needsHook),
    );
    for (const free of freeSpans(uses, executors).filter(({ from, to }) => to - from > IDLE_MS)) {
      const idleMs = ({ from, to }) => timeline.fitToPlace(name, Math.max(from, free.from), Math.min(to, free.to));
      const wait = fitting.find((each) => idleMs(each) > IDLE_MS);
      if (wait) yield violation('idle-slot', wait.build, `it waited ${seconds(idleMs(wait))} beside a slot on ${name}`);
    }
  }
}

/** A slot that the scheduler calls taken must be so on the controller, but for a moment before and after. */
function* emptyReservations({ builds, timeline }) {
  for (const build of builds) {
    for (const { number, controller, from, to, status, triggers, executions } of build.attempts) {
      // How long the fate of a lost one may stay unknown is a limit of promise 2.
      if (status === 'lost') continue;
      const before = timeline.fitToFollow(controller, from, triggers[0]?.at ?? to);
      const after = timeline.fitToFollow(controller, executions.at(-1)?.until ?? to, to);
      const emptyMs = Math.max(before, after);
      if (emptyMs > IDLE_MS)
        yield violation('idle-slot', build, `attempt ${number} kept a slot empty for ${seconds(emptyMs)}`);
    }
  }
}

function* overtakings(equals, timeline) {
  const placements = equals.flatMap((build) => build.attempts.map(({ from }) => ({ build, at: from })));
  for (const build of equals) {
    for (const { from, to, first } of waitsOf(build)) {
      const ahead = placements.find(
        ({ build: other, at }) =>
          other.sentAt > build.acceptedAt &&
          at < to - ORDER_SLACK_MS &&
          (first || timeline.fitToFollow(null, from, at) > REQUEUE_SLACK_MS),
      );
      if (ahead) yield violation('overtaken', build, `build ${ahead.build.id} was sent later and placed first`);
    }
  }
}

/** Builds that run one at a time show their order in the controllers' own records. */
function* serialOvertakings(equals) {
  const ran = equals.filter(({ executions }) => executions.length > 0);
  for (const build of ran.filter(({ final }) => final?.status !== 'lost')) {
    const [{ startedAt }] = build.executions;
    const ahead = ran.find((other) => other.sentAt > build.acceptedAt && other.executions[0].startedAt < startedAt);
    if (ahead) yield violation('overtaken', build, `build ${ahead.id} was sent later and ran first`);
  }
}

export function* checkFlow(evidence) {
  yield* idleSlots(evidence);
  yield* emptyReservations(evidence);
  for (const equals of groupBy(evidence.builds, ({ job, priority, label }) => `${job} ${priority} ${label}`).values()) {
    yield* overtakings(equals, evidence.timeline);
    if (equals[0].policy.serial) yield* serialOvertakings(equals);
  }
}
