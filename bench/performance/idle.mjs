// What watching an idle simulated fleet costs.
import { delay } from '../../rig/wait.mjs';
import { column, judge, machine, median, printTable, repeat, spread } from '../lib/figures.mjs';
import { readInputs, sized, withTenth } from '../lib/inputs.mjs';
import { addSimulators, pidsOf, untilUp, withCluster } from '../lib/performance-cluster.mjs';
import { megabytesOf, watchCpu } from '../lib/usage.mjs';

const WARM_UP_MS = sized(20_000, 0);
const { controllers: most, runs, seconds } = readInputs({ controllers: [200, 2], runs: [3, 1], seconds: [20, 1] });

const measure = (controllers) =>
  withCluster(async (cluster) => {
    await addSimulators(cluster, controllers, { executors: 8 });
    await delay(WARM_UP_MS);
    const windows = await repeat(runs, async () => {
      const cpu = watchCpu(pidsOf(cluster));
      await delay(seconds * 1000);
      const { scheduler, MariaDB, Redis, bench } = cpu();
      return { all: scheduler + MariaDB + Redis, scheduler, MariaDB, Redis, bench };
    });
    await untilUp(cluster, controllers);
    return { controllers, windows, megabytes: megabytesOf(cluster.first.pid) };
  });

const results = [];
for (const controllers of withTenth(most)) results.push(await measure(controllers));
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
