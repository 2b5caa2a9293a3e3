// How two backlogged tenants with unlike builds divide the fleet's slot time.
import { delay } from '../rig/wait.mjs';
import { inSeconds, judge, machine, percent, printTable, sum } from './lib/figures.mjs';
import { choices, readInputs, variants } from './lib/inputs.mjs';
import { withWorkload } from './lib/workload.mjs';

const TENANTS = { heavy: { weight: 3 }, light: { weight: 1 } };
const RATIO = TENANTS.heavy.weight / TENANTS.light.weight;
const TOLERANCE = 0.1;
/** Whole slots can't divide 14 by these weights. */
const EXECUTORS = [4, 4, 3, 3];
const SPREAD = 0.5;
const CASES = [
  { heavy: 2000, light: 6000 },
  { heavy: 6000, light: 2000 },
];

const { seed, seconds } = readInputs({ seconds: [60, 1] });
const windowMs = seconds * 1000;
const slots = sum(EXECUTORS);
const jobs = Object.keys(TENANTS).map((tenant) => ({ name: `${tenant}-job`, tenant }));
const controllers = EXECUTORS.map((executors) => ({ executors }));

async function slotTimes(workload, meanMs) {
  const random = choices(seed, 'fair-share');
  // Either backlog could fill the fleet alone. The light tenant's is the older, so age alone would give it everything.
  const builds = jobs.toReversed().flatMap((job) => {
    const length = Math.ceil((slots * windowMs) / meanMs[job.tenant]) + slots;
    return Array.from({ length }, () => ({ job, ms: random.around(meanMs[job.tenant], SPREAD) }));
  });
  const { accepted, releasedAt } = await workload.release(builds);
  await delay(windowMs);
  const end = releasedAt + windowMs;
  const heldMs = ({ startedAt, finishedAt }) => Math.max(0, Math.min(finishedAt ?? end, end) - startedAt);
  return jobs.map((job) => {
    const executions = accepted.filter((build) => build.job === job).map((build) => workload.executionOf(build));
    if (executions.every(Boolean)) throw new Error(`${job.tenant} ran out of builds`);
    return sum(executions.filter(Boolean).map(heldMs));
  });
}

const results = [];
for (const meanMs of variants(CASES)) {
  const [heavy, light] = await withWorkload({ controllers, tenants: TENANTS, jobs }, (workload) =>
    slotTimes(workload, meanMs),
  );
  results.push({ meanMs, heavy, light });
}

console.log(
  `Two tenants weighted ${RATIO}:1, backlogged for ${seconds} s on ${slots} simulated slots, seed ${seed}, ${machine}`,
);
printTable([
  ['mean build, heavy and light', 'slot time, heavy', 'light', 'ratio', 'slots in use'],
  ...results.map(({ meanMs, heavy, light }) => [
    `${inSeconds(meanMs.heavy, 0)} and ${inSeconds(meanMs.light, 0)}`,
    inSeconds(heavy),
    inSeconds(light),
    (heavy / light).toFixed(2),
    percent((heavy + light) / (slots * windowMs)),
  ]),
]);
judge(
  `each ratio within ${100 * TOLERANCE}% of ${RATIO}`,
  results.every(({ heavy, light }) => Math.abs(heavy / light / RATIO - 1) <= TOLERANCE),
);
