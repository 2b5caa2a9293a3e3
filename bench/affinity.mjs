// How many repeat builds find a warm workspace at half load, by the controllers' own logs.
import { git } from '../rig/job-xml.mjs';
import { inSeconds, judge, machine, mean, percent, printTable, sum } from './lib/figures.mjs';
import { choices, readInputs, sized, variants } from './lib/inputs.mjs';
import { withWorkload } from './lib/workload.mjs';

const TARGET = 0.9;
const LOAD = 0.5;
const CONTROLLERS = sized(10, 2);
const EXECUTORS = 4;
const MEAN_MS = sized([1000, 3000], [100, 300]);
const SPREAD = 0.2;
const CLONE_MS = sized(1000, 100);
const CASES = {
  'default settings': {},
  'affinity: off': { affinity: 'off' },
  'affinityWait: 2s': { affinityWait: '2s' },
};

const { seed, builds: count, jobs: jobCount } = readInputs({ builds: [1800, 8], jobs: [30, 2] });
const random = choices(seed, 'affinity');
const slots = CONTROLLERS * EXECUTORS;
const jobs = Array.from({ length: jobCount }, (_, index) => ({
  name: `job-${index}`,
  scm: git(`https://git.example/repository-${index}.git`, 'main'),
  meanMs: random.between(...MEAN_MS),
}));
const gapMs = mean(jobs.map(({ meanMs }) => meanMs)) / (slots * LOAD);
const builds = random.arrivals(count, gapMs).map((at) => {
  const job = random.pick(jobs);
  return { at, job, ms: random.around(job.meanMs, SPREAD) };
});

async function wasWarm(workload, execution) {
  const log = await workload.logOf(execution);
  if (log.includes('Cloning the remote Git repository')) return false;
  if (log.includes('Fetching changes from the remote Git repository')) return true;
  throw new Error(`the log of ${execution.job} shows no checkout`);
}

async function play(workload) {
  const runs = [];
  for (const { execution, ...build } of await workload.finish(await workload.arrive(builds)))
    runs.push({ ...execution, ...build, warm: await wasWarm(workload, execution) });
  return runs.sort((a, b) => a.startedAt - b.startedAt);
}

function figuresOf(runs) {
  const repeats = runs.flatMap((run, index) => {
    const earlier = runs.slice(0, index).filter(({ job }) => job === run.job);
    const workspaces = earlier.filter(({ warm }) => !warm).length;
    const inUse = earlier.filter(({ finishedAt }) => finishedAt > run.startedAt).length;
    return earlier.length > 0 ? { ...run, late: index >= runs.length / 2, noneIdle: inUse >= workspaces } : [];
  });
  const shareOf = (some, holds) => some.filter(holds).length / some.length;
  const isWarm = ({ warm }) => warm;
  const lateRepeats = repeats.filter(({ late }) => late);
  return {
    warm: shareOf(repeats, isWarm),
    lateWarm: shareOf(lateRepeats, isWarm),
    noneIdle: shareOf(repeats, ({ warm, noneIdle }) => !warm && noneIdle),
    waitMs: mean(runs.map(({ startedAt, sentAt }) => startedAt - sentAt)),
    totalMs: mean(runs.map(({ finishedAt, sentAt }) => finishedAt - sentAt)),
    load: sum(runs.map(({ startedAt, finishedAt }) => finishedAt - startedAt)) / (slots * count * gapMs),
  };
}

const controllers = Array.from({ length: CONTROLLERS }, () => ({ executors: EXECUTORS, cloneMs: CLONE_MS }));
const results = [];
for (const [title, scheduling] of variants(Object.entries(CASES)))
  results.push({ title, ...figuresOf(await withWorkload({ controllers, jobs, scheduling }, play)) });

console.log(
  `${count} builds of ${jobCount} jobs on ${CONTROLLERS} simulated controllers with ${slots} slots, seed ${seed}, ${machine}`,
);
console.log(`They ask for ${percent(LOAD)} of the slot time, and each clone for ${inSeconds(CLONE_MS)} more.`);
printTable([
  ['repeat builds', 'warm', 'in second half', 'cold, none idle', 'mean wait', 'until the end', 'slots in use'],
  ...results.map(({ title, warm, lateWarm, noneIdle, waitMs, totalMs, load }) => [
    title,
    ...[warm, lateWarm, noneIdle].map(percent),
    inSeconds(waitMs, 2),
    inSeconds(totalMs, 2),
    percent(load),
  ]),
]);
console.log('"None idle": other builds of the job were running in all of its workspaces.');
if (results[0].waitMs > 1000) console.log('At half load no build should wait so long. Is the machine busy?');
judge(`with default settings, at least ${100 * TARGET}% of repeat builds are warm`, results[0].warm >= TARGET);
