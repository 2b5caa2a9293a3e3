// A simulated fleet under a backlog that outlasts the measurement.
import { delay } from '../../rig/wait.mjs';
import { inParallel, repeat } from './figures.mjs';
import { addSimulators, databaseStatus, pidsOf, withCluster } from './performance-cluster.mjs';
import { watchCpu } from './usage.mjs';
import { busyShare, saveJobs, submit, withPause } from './work.mjs';

const JOBS = 10;

/** Gives the figures of `runs` windows that follow each other. `secondsOf()` is a build's length, `meanSeconds` on average. */
export function underBacklog({ dist, controllers, executors, hook, meanSeconds, secondsOf, warmUp, runs, seconds }) {
  return withCluster(async (cluster) => {
    const slots = controllers * executors;
    await addSimulators(cluster, controllers, { executors, hook });
    await saveJobs(cluster, JOBS);
    const builds = Math.ceil(slots * (3 + (warmUp + runs * seconds) / meanSeconds));
    await withPause(cluster, () => inParallel(builds, 32, (index) => submit(cluster, index % JOBS, secondsOf())));
    let requests = 0;
    for (const jenkins of cluster.simulators) jenkins.onRequest = () => requests++;
    const counts = async () => {
      const [{ finished }] = await cluster.sql("SELECT COUNT(*) AS finished FROM attempts WHERE status = 'succeeded'");
      return { finished, requests, statements: await databaseStatus(cluster, 'Questions'), at: Date.now() };
    };
    await delay(warmUp * 1000);
    const windows = await repeat(runs, async () => {
      const [before, cpu] = [await counts(), watchCpu(pidsOf(cluster))];
      await delay(seconds * 1000);
      const after = await counts();
      const gain = (field) => after[field] - before[field];
      const executions = cluster.simulators.flatMap((jenkins) => jenkins.executions);
      return {
        cpu: cpu(),
        perSecond: (1000 * gain('finished')) / gain('at'),
        busy: 100 * busyShare(executions, slots, { from: before.at, to: after.at }),
        requests: gain('requests') / gain('finished'),
        statements: gain('statements') / gain('finished'),
      };
    });
    const [{ troubled }] = await cluster.sql(
      "SELECT COUNT(*) AS troubled FROM attempts WHERE status NOT IN ('starting', 'running', 'succeeded')",
    );
    if (troubled > 0) console.error(`${troubled} attempts did not succeed.`);
    if (troubled > 0) process.exitCode = 1;
    return windows;
  }, dist);
}
