// The share of executor time that is spent building, under a backlog of 2 s builds on simulated controllers.
import { column, judge, median, printTable, spread } from '../figures.mjs';
import { readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { underBacklog } from './backlogged.mjs';
import { coresIn } from './usage.mjs';

const EXECUTORS = 4;
const { controllers: most, runs, seconds } = readNumbers({ controllers: 10, runs: 3, seconds: 10 });

const results = [];
for (const controllers of [most, Math.ceil(most / 10)])
  for (const hook of [true, false]) {
    const work = { meanSeconds: 2, secondsOf: () => 2, warmUp: 6, runs, seconds };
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
