// The share of executor time that is spent building, under a backlog of 2 s builds on simulated controllers.
import { underBacklog } from '../lib/backlogged.mjs';
import { column, judge, machine, median, printTable, spread } from '../lib/figures.mjs';
import { readInputs, sized, withTenth } from '../lib/inputs.mjs';
import { coresIn } from '../lib/usage.mjs';

const EXECUTORS = 4;
const { controllers: most, runs, seconds } = readInputs({ controllers: [10, 1], runs: [3, 1], seconds: [10, 1] });

const results = [];
for (const controllers of withTenth(most))
  for (const hook of sized([true, false], [false])) {
    const work = { meanSeconds: 2, secondsOf: () => 2, warmUp: sized(6, 0), runs, seconds };
    results.push({
      controllers,
      hook,
      windows: await underBacklog({ controllers, executors: EXECUTORS, hook, ...work }),
    });
  }

console.log(`Simulated controllers of ${EXECUTORS} executors, ${runs} windows of ${seconds} s, ${machine}`);
printTable([
  ['controllers', 'building', 'requests a build', 'of one core'],
  ...results.map(({ controllers, hook, windows }) => [
    `${controllers}, ${hook ? 'with' : 'without'} the hook`,
    spread(column(windows, 'busy'), 1, '%'),
    spread(column(windows, 'requests'), 1),
    coresIn(column(windows, 'cpu')),
  ]),
]);
const least = (hook) =>
  Math.min(...results.filter((it) => it.hook === hook).map(({ windows }) => median(column(windows, 'busy'))));
judge('95% of executor time is spent building with the hook', least(true) >= 95);
judge('85% without', least(false) >= 85);
