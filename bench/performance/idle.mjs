// What watching an idle simulated fleet costs.
import { delay } from '../../chaos/wait.mjs';
import { column, judge, median, printTable, repeat, spread } from '../figures.mjs';
import { readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { Stand } from './stand.mjs';
import { megabytesOf, watchCpu } from './usage.mjs';

const WARM_UP_MS = 20_000;
const { controllers: most, runs, seconds } = readNumbers({ controllers: 200, runs: 3, seconds: 20 });

const measure = (controllers) =>
  Stand.run(async (stand) => {
    await stand.addControllers(controllers, { executors: 8 });
    await delay(WARM_UP_MS);
    const windows = await repeat(runs, async () => {
      const cpu = watchCpu(stand.pids);
      await delay(seconds * 1000);
      const { scheduler, MariaDB, Redis, bench } = cpu();
      return { all: scheduler + MariaDB + Redis, scheduler, MariaDB, Redis, bench };
    });
    await stand.untilUp(controllers);
    return { controllers, windows, megabytes: megabytesOf(stand.leader.pid) };
  });

const results = [await measure(most), await measure(Math.ceil(most / 10))];
const percents = (windows, field) => column(windows, field).map((cores) => 100 * cores);
console.log(`Shares of one core, ${runs} windows of ${seconds} s, ${machine}`);
printTable([
  ['controllers', 'with both stores', 'scheduler', 'MariaDB', 'Redis', 'simulator', 'resident'],
  ...results.map(({ controllers, windows, megabytes }) => [
    controllers,
    ...Object.keys(windows[0]).map((field) => spread(percents(windows, field), 1, '%')),
    `${megabytes.toFixed(0)} MB`,
  ]),
]);
judge('the scheduler and both stores take at most 10% of a core', median(percents(results[0].windows, 'all')) <= 10);
