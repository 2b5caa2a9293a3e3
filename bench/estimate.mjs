// How far the start estimate that a build is given on acceptance lies from its real start. It has no target.
import { inSeconds, machine, mean, percent, printTable, quantile, sum } from './lib/figures.mjs';
import { choices, readInputs, sized, variants } from './lib/inputs.mjs';
import { CONTROLLERS, NEEDS } from './lib/unlike-fleet.mjs';
import { withWorkload } from './lib/workload.mjs';

const JOBS = sized(24, 4);
const MEAN_MS = sized([2000, 8000], [200, 400]);
const SPREAD = 0.4;
const HISTORY = sized(3, 1);
/** Builds arrive faster than they end, so later ones meet a deeper queue. */
const LOAD = 1.6;
const ASK_EVERY = 3;
const DEPTHS = [
  [0, 24],
  [25, 74],
  [75, Infinity],
];
/** Each tenant's share of the builds. A forecast can't know of those that a smaller tenant has yet to submit. */
const CASES = { 'one tenant': { first: 1 }, 'two tenants, 3:1 in builds': { first: 3, second: 1 } };

const { seed, builds: count } = readInputs({ builds: [450, 45] });
const slots = sum(CONTROLLERS.map(({ executors }) => executors));

function inputsFor(shares) {
  const random = choices(seed, 'estimate');
  const owners = Object.entries(shares).flatMap(([tenant, share]) => Array(share).fill(tenant));
  const jobs = Array.from({ length: JOBS }, (_, index) => ({
    name: `job-${index}`,
    tenant: owners[index % owners.length],
    meanMs: random.between(...MEAN_MS),
    ...random.weighted(NEEDS),
  }));
  const buildOf = (job) => ({ job, ms: random.around(job.meanMs, SPREAD) });
  const gapMs = mean(jobs.map(({ meanMs }) => meanMs)) / (slots * LOAD);
  return {
    jobs,
    tenants: Object.fromEntries(owners.map((tenant) => [tenant, {}])),
    history: Array.from({ length: HISTORY }, () => jobs.map(buildOf)).flat(),
    builds: random
      .arrivals(count, gapMs)
      .map((at, index) => ({ at, asks: index % ASK_EVERY === 0, ...buildOf(random.pick(jobs)) })),
  };
}

/** A sample for each build that was still queued when it asked. Its `errorMs` is null if the answer was "unknown". */
async function sample(workload, { history, builds }) {
  await workload.finish((await workload.release(history)).accepted);
  const ask = async (build) => ({
    ...build,
    estimate: (await workload.api('GET', `/builds/${build.id}/why`, undefined, build.job.tenant)).estimate,
  });
  const runs = await workload.finish(await workload.arrive(builds, (build) => (build.asks ? ask(build) : build)));
  return runs
    .filter(({ estimate }) => estimate)
    .map(({ id, acceptedAt, estimate: { startsAt }, execution: { startedAt } }) => ({
      depth: runs.filter((other) => other.id < id && other.execution.startedAt > acceptedAt).length,
      waitMs: startedAt - acceptedAt,
      errorMs: startsAt && Date.parse(startsAt) - startedAt,
    }));
}

function rowOf(title, samples) {
  const known = samples.filter(({ errorMs }) => errorMs !== null);
  const spreadOf = (valueOf) => [0.5, 0.9].map((share) => quantile(known.map(valueOf), share));
  return [
    title,
    samples.length,
    percent(1 - known.length / samples.length),
    inSeconds(spreadOf(({ waitMs }) => waitMs)[0]),
    ...spreadOf(({ errorMs }) => Math.abs(errorMs)).map((ms) => inSeconds(ms, 2)),
    ...spreadOf(({ errorMs, waitMs }) => Math.abs(errorMs) / waitMs).map(percent),
    inSeconds(spreadOf(({ errorMs }) => errorMs)[0], 2),
  ];
}

const rows = [];
for (const [title, shares] of variants(Object.entries(CASES))) {
  const { jobs, tenants, ...load } = inputsFor(shares);
  const samples = await withWorkload({ controllers: CONTROLLERS, tenants, jobs }, (workload) => sample(workload, load));
  rows.push(rowOf(title, samples));
  for (const [least, most] of DEPTHS) {
    const there = samples.filter(({ depth }) => depth >= least && depth <= most);
    rows.push(rowOf(`  ${least} ${most < Infinity ? `to ${most}` : 'or more'} waiting`, there));
  }
}

console.log(
  `${count} builds at ${LOAD} times the capacity of ${slots} simulated slots, within ${100 * SPREAD}% of their job's mean, seed ${seed}, ${machine}`,
);
printTable([['', 'asked', 'unknown', 'wait', 'error', 'p90', 'error / wait', 'p90', 'bias'], ...rows]);
console.log('Times are medians unless they say p90. A bias below zero means that builds start later than estimated.');
