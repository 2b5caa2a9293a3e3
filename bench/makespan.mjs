// How long a burst of short and long builds takes on unlike controllers, over a time that no schedule can beat.
import { inSeconds, judge, machine, mean, percent, printTable, sum } from './lib/figures.mjs';
import { choices, readInputs, sized } from './lib/inputs.mjs';
import { firstFree, lowerBound, staticSplit } from './lib/makespan-baselines.mjs';
import { CONTROLLERS, NEEDS } from './lib/unlike-fleet.mjs';
import { withWorkload } from './lib/workload.mjs';

const TARGET = 1.1;
/** A second stands for two minutes, so these are the defaults of 30 and 5 minutes, in whole seconds. */
const SCALED = { longAfter: 15, ageing: 3 };
const SHORT = sized({ jobs: 42, meanMs: [2000, 6000] }, { jobs: 2, meanMs: [100, 200] });
const LONG = { ...sized({ jobs: 6, meanMs: [16_000, 24_000] }, { jobs: 1, meanMs: [300, 400] }), share: 0.05 };
const SPREAD = 0.2;

const { seed, builds: count } = readInputs({ builds: [460, 40] });
const random = choices(seed, 'makespan');
const jobsOf = (kind, { jobs, meanMs }) =>
  Array.from({ length: jobs }, (_, index) => ({
    name: `${kind}-${index}`,
    meanMs: random.between(...meanMs),
    ...random.weighted(NEEDS),
  }));
const [short, long] = [jobsOf('short', SHORT), jobsOf('long', LONG)];
const jobs = [...short, ...long];
const longBuilds = Math.round(count * LONG.share);
const builds = random
  .shuffled(Array.from({ length: count }, (_, index) => random.pick(index < longBuilds ? long : short)))
  .map((job) => ({ job, ms: random.around(job.meanMs, SPREAD) }));
const slots = CONTROLLERS.map(({ executors }) => executors);

async function burst(workload, scheduling) {
  await workload.api('PUT', '/scheduling', scheduling);
  const { accepted, releasedAt } = await workload.release(builds);
  const runs = await workload.finish(accepted);
  if (runs.some(({ job, execution }) => !job.fits.includes(execution.controller)))
    throw new Error('a build ran on a controller that does not fit it');
  const executions = runs.map(({ execution }) => execution);
  const latest = (field) => Math.max(...executions.map((execution) => execution[field])) - releasedAt;
  const idleMs = mean(workload.handovers(executions).map(({ startedAt, freedAt }) => startedAt - freedAt));
  const overrunMs = mean(runs.map(({ ms, execution }) => execution.finishedAt - execution.startedAt - ms));
  return { ms: latest('finishedAt'), lastStartMs: latest('startedAt'), gapMs: idleMs + overrunMs };
}

const { locks, noLocks } = await withWorkload({ controllers: CONTROLLERS, jobs }, async (workload) => {
  // A job counts as long only once it has a history.
  const history = await workload.release([...long, ...short].map((job) => ({ job, ms: job.meanMs })));
  await workload.finish(history.accepted);
  return { locks: await burst(workload, SCALED), noLocks: await burst(workload, { ...SCALED, lockShare: 0 }) };
});

const bound = lowerBound(builds, slots);
const { gapMs } = noLocks;
const workOf = (some) => sum(some.map(({ ms }) => ms));
const longShare = workOf(builds.filter(({ job }) => long.includes(job))) / workOf(builds);
const cells = (ms) => [inSeconds(ms), (ms / bound).toFixed(3)];
const measured = (title, { ms, lastStartMs }) => [title, 'run', ...cells(ms), inSeconds(lastStartMs), '-'];
const computed = (title, timeWith) => [
  title,
  'computed',
  ...cells(timeWith(gapMs)),
  '-',
  (timeWith(0) / bound).toFixed(3),
];
const longestFirst = builds.toSorted((a, b) => b.job.meanMs - a.job.meanMs);

console.log(
  `${count} builds on ${slots.length} simulated controllers with ${sum(slots)} slots, seed ${seed}, ${machine}`,
);
console.log(
  `${longBuilds} are long, and make ${percent(longShare)} of the work. The lower bound is ${inSeconds(bound)}.`,
);
console.log(`A second stands for two minutes: longAfter is ${SCALED.longAfter} s and ageing ${SCALED.ageing} s.`);
printTable([
  ['', '', 'time', 'over bound', 'last start', 'with no gap'],
  measured('scheduler, with locks', locks),
  measured('scheduler, lockShare: 0', noLocks),
  computed('static split', (gap) => staticSplit(builds, slots, gap)),
  computed('first free controller', (gap) => firstFree(builds, slots, gap)),
  computed('the same, longest job first', (gap) => firstFree(longestFirst, slots, gap)),
]);
console.log(`Computed rows pay the gap that the run without locks left per build: ${gapMs.toFixed(0)} ms.`);
console.log('A static split needs no dispatcher, so its figure with no gap is the fair one.');
judge(`without locks, at most ${TARGET.toFixed(2)} times the lower bound`, noLocks.ms / bound <= TARGET);
judge(`with locks, at most ${TARGET.toFixed(2)} times the lower bound`, locks.ms / bound <= TARGET);
