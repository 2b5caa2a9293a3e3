// How long a trigger takes to reach a controller, directly and through the scheduler.
import { delay, waitFor } from '../../rig/wait.mjs';
import { column, median, quantile, repeat, spread } from './figures.mjs';
import { addSimulators, pidsOf, withCluster } from './performance-cluster.mjs';
import { directTrigger, remote } from './remote.mjs';
import { watchCpu } from './usage.mjs';
import { saveJobs, submit } from './work.mjs';

const REST_MS = 50;

/**
 * Each run is `rounds` alternating rounds, after one run to warm up. The controller has a way to `trigger()` it directly,
 * to wait until it is `idle()`, and calls `onRequest` with the path of each request that reaches it.
 */
export async function timeTriggers(cluster, controller, { runs, rounds }) {
  await saveJobs(cluster, 1);
  const timed = async (send) => {
    await controller.idle();
    await delay(REST_MS);
    const arrived = new Promise((resolve) => {
      controller.onRequest = ({ path }) => path.endsWith('/buildWithParameters') && resolve(performance.now());
    });
    const start = performance.now();
    const [end, answer] = await Promise.all([arrived, send()]);
    return { ms: end - start, answer };
  };
  const round = async () => {
    const direct = await timed(() => controller.trigger());
    const scheduled = await timed(() => submit(cluster, 0, 0));
    await cluster.api('GET', `/builds/${scheduled.answer.id}?wait=30`);
    return { direct: direct.ms, scheduled: scheduled.ms };
  };
  const all = (await repeat(runs + 1, () => repeat(rounds, round))).slice(1);
  const [direct, scheduled] = ['direct', 'scheduled'].map((way) => all.map((run) => median(column(run, way))));
  const added = scheduled.map((ms, run) => ms - direct[run]);
  const p99 = quantile(column(all.flat(), 'scheduled'), 0.99).toFixed(1);
  return {
    scheduledMs: median(scheduled),
    addedMs: median(added),
    cells: [...[direct, scheduled, added].map((times) => spread(times, 1)), p99],
  };
}

/** The same on a new cluster with idle simulated controllers. */
export const timeSimulatedTriggers = ({ dist, controllers, runs, rounds }) =>
  withCluster(async (cluster) => {
    await addSimulators(cluster, controllers, { executors: 2 });
    const { simulators } = cluster;
    const ended = () => simulators.every(({ executions }) => executions.every(({ finishedAt }) => finishedAt));
    const controller = {
      trigger: await directTrigger(remote(simulators[0].url, 'admin', simulators[0].token)),
      idle: () => waitFor('the fleet to be idle', ended, 5),
    };
    for (const jenkins of simulators) jenkins.onRequest = (request) => controller.onRequest?.(request);
    const cpu = watchCpu(pidsOf(cluster));
    return { ...(await timeTriggers(cluster, controller, { runs, rounds })), cpu: cpu() };
  }, dist);

export const TRIGGER_HEADINGS = ['direct, ms', 'scheduled, ms', 'added, ms', 'scheduled p99, ms'];
