// Usage: node bench/compare.mjs --against DIR
// Compares this checkout's server with the one built in DIR, under the loads of `accept`, `latency` and `throughput`.
// Each round starts a new cluster for each side. The simulator and the load generator are this checkout's for both.
import { join } from 'node:path';
import { DIST } from '../rig/instance.mjs';
import { distAt, refuse } from '../rig/options.mjs';
import { underBacklog } from './lib/backlogged.mjs';
import { column, machine, median, printTable, repeat, spread } from './lib/figures.mjs';
import { choices, readInputs, sized, someOf, tiny } from './lib/inputs.mjs';
import { addSimulators, pidsOf, withCluster } from './lib/performance-cluster.mjs';
import { timeSimulatedTriggers } from './lib/triggers.mjs';
import { watchCpu } from './lib/usage.mjs';
import { load, schedulerProtocol } from './lib/wire.mjs';
import { longBuildBodies, saveJobs } from './lib/work.mjs';

const { against, only, rounds, seconds, seed } = readInputs(
  { rounds: [4, 1], seconds: [6, 1] },
  { against: 'DIR (a built checkout)', only: 'A,B (some of accept, latency and throughput)' },
);
if (!against && !tiny) refuse('Name the other checkout with --against DIR.');
/** A tiny run without another checkout measures this one once, and compares it with itself. */
const DISTS = [DIST, ...(against ? [distAt(join(against, 'dist'))] : [])];

/** Each measures one side once, and gives its figures by name. The first is the benchmark's headline. */
const BENCHMARKS = {
  accept: (dist) =>
    withCluster(async (cluster) => {
      await addSimulators(cluster, 2, { executors: 4 });
      await saveJobs(cluster, 10);
      const protocol = schedulerProtocol([cluster.first.url], await cluster.tokenFor('submitter'), longBuildBodies(10));
      await load(protocol, 64, sized(4, 0));
      const cpu = watchCpu(pidsOf(cluster));
      const { perSecond } = await load(protocol, 64, seconds);
      return { 'builds a second': perSecond, "server's CPU µs a build": (1e6 * cpu().scheduler) / perSecond };
    }, dist),

  async latency(dist) {
    const { scheduledMs, addedMs } = await timeSimulatedTriggers({
      dist,
      controllers: sized(10, 1),
      runs: 1,
      rounds: sized(4, 1) * seconds,
    });
    return { 'ms to the controller': scheduledMs, 'ms added': addedMs };
  },

  /** As many builds a second as `throughput` asks for, but shorter ones on fewer controllers, which settle sooner. */
  async throughput(dist) {
    const random = choices(seed, 'compare');
    const [{ perSecond, cpu }] = await underBacklog({
      dist,
      controllers: sized(40, 1),
      executors: 8,
      // The token by which hooks enrol is made differently from one release to another.
      hook: false,
      meanSeconds: sized(2, 0.2),
      secondsOf: () => random.around(sized(2000, 200), 0.5) / 1000,
      warmUp: sized(7, 0),
      runs: 1,
      seconds: sized(1.5, 1) * seconds,
    });
    return { 'builds a second': perSecond, "server's CPU ms a build": (1000 * cpu.scheduler) / perSecond };
  },
};

const rows = [];
for (const name of someOf(BENCHMARKS, 'only', only)) {
  const sides = DISTS.map((dist) => ({ dist, results: [] }));
  await repeat(rounds, async (round) => {
    // The sides take turns at going first, so that a machine that drifts favours neither.
    for (const { dist, results } of round % 2 ? sides.toReversed() : sides) results.push(await BENCHMARKS[name](dist));
    console.error(`${name}: round ${round + 1} of ${rounds}`);
  });
  const [here, there = here] = column(sides, 'results');
  for (const figure of Object.keys(here[0])) {
    const [ours, theirs] = [column(here, figure), column(there, figure)];
    const ratios = ours.map((value, round) => value / theirs[round]);
    const ratio = (median(ours) / median(theirs)).toFixed(3);
    rows.push([`${name}: ${figure}`, spread(ours, 1), spread(theirs, 1), ratio, spread(ratios, 3)]);
  }
}
console.log(`The median (least-most) of ${rounds} alternating rounds, simulated controllers, ${machine}`);
printTable([
  ['', 'this checkout', against ?? 'this checkout again', 'ratio of the medians', 'ratio in each round'],
  ...rows,
]);
