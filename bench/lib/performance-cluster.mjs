// The cluster of the benchmarks in performance/.
import { resolve } from 'node:path';
import { Cluster } from '../../rig/cluster.mjs';
import { waitFor } from '../../rig/wait.mjs';
import { inParallel } from './figures.mjs';

const { PROFILE_DIR } = process.env;

/** MariaDB has its default durability. The rate limit is counted for every request, and never reached. */
export const withCluster = (work, dist) =>
  Cluster.run(
    {
      dist,
      env: { JSCHED_RATE_LIMIT: '1000000' },
      nodeFlags: PROFILE_DIR ? ['--cpu-prof', `--cpu-prof-dir=${resolve(PROFILE_DIR)}`] : [],
      databaseFlags: ['--innodb-buffer-pool-size=2G'],
    },
    work,
  );

export const storePids = ({ database, redis }) => ({ MariaDB: database.process.pid, Redis: redis.process.pid });

export const pidsOf = (cluster) => ({ scheduler: cluster.first.pid, ...storePids(cluster), bench: process.pid });

export const databaseStatus = async (cluster, name) =>
  Number((await cluster.sql('SHOW GLOBAL STATUS LIKE ?', [name]))[0].Value);

export function untilUp(cluster, count) {
  const up = () => cluster.sql("SELECT id FROM controllers WHERE state = 'up'");
  return waitFor('the controllers to be up', async () => (await up()).length === count, 200);
}

/** Returns when all are up. */
export async function addSimulators(cluster, count, { executors, hook = false, labelsOf = () => [] }) {
  const enrolment = hook && {
    url: cluster.first.url,
    token: await cluster.tokenFor('enrolment', { controllers: count }),
  };
  await inParallel(count, 4, (index) => {
    const [name, labels] = [`c${index}`, labelsOf(index)];
    const options = { executors, labels, capabilities: { labels }, hook: hook ? { ...enrolment, name } : undefined };
    return cluster.addSimulator(name, options);
  });
  await untilUp(cluster, count);
}
