// Builds finished a second on a large simulated fleet, beside what its slots could do.
import { underBacklog } from '../lib/backlogged.mjs';
import { column, judge, machine, median, printTable, spread } from '../lib/figures.mjs';
import { choices, readInputs, sized, withTenth } from '../lib/inputs.mjs';
import { coresIn } from '../lib/usage.mjs';

const EXECUTORS = 8;
const MEAN_SECONDS = sized(10, 0.5);
const {
  controllers: most,
  runs,
  seconds,
  seed,
} = readInputs({ controllers: [200, 1], runs: [3, 1], seconds: [15, 1] });
const random = choices(seed, 'throughput');
/** Builds of one length would end in waves, and a window could catch one more than its share. */
const secondsOf = () => random.around(MEAN_SECONDS * 1000, 0.5) / 1000;

const results = [];
for (const controllers of withTenth(most))
  for (const hook of sized([true, false], [true])) {
    const work = { meanSeconds: MEAN_SECONDS, secondsOf, warmUp: sized(45, 0), runs, seconds };
    const windows = await underBacklog({ controllers, executors: EXECUTORS, hook, ...work });
    const ratios = windows.map(({ perSecond }) => (perSecond * MEAN_SECONDS) / (controllers * EXECUTORS));
    results.push({ controllers, hook, windows, ratios });
  }

console.log(
  `Simulated controllers of ${EXECUTORS} slots, builds of 5 to 15 s, ${runs} windows of ${seconds} s, ${machine}`,
);
printTable([
  ['controllers', 'finished a second', 'of slots ÷ duration', 'requests a build', 'statements', 'of one core'],
  ...results.map(({ controllers, hook, windows, ratios }) => [
    `${controllers}, ${hook ? 'with' : 'without'} the hook`,
    spread(column(windows, 'perSecond'), 1),
    spread(ratios, 2),
    ...['requests', 'statements'].map((field) => median(column(windows, field)).toFixed(0)),
    coresIn(column(windows, 'cpu')),
  ]),
]);
judge(
  'at least 0.7 of slots ÷ duration',
  results.every(({ ratios }) => median(ratios) >= 0.7),
);
