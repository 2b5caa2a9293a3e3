// What a dispatch and a recovery cost under backlogs of three sizes. The three clusters run side by side.
import { delay, waitFor } from '../../rig/wait.mjs';
import { FAULTS, recoveryFrom } from '../lib/faults.mjs';
import { column, inParallel, judge, machine, median, printTable, repeat, spread } from '../lib/figures.mjs';
import { choices, readInputs, sized } from '../lib/inputs.mjs';
import { addSimulators, pidsOf, withCluster } from '../lib/performance-cluster.mjs';
import { coresIn, megabytesOf, watchCpu } from '../lib/usage.mjs';
import { saveJobs, submit } from '../lib/work.mjs';

const TENANTS = ['default', 'web', 'mobile', 'data'];
const KINDS = 5;
const BUILD_MS = sized(2000, 400);
const WARM_UP_MS = sized(20_000, 0);
const { waiting, lanes, runs, seconds, seed } = readInputs({
  waiting: [1_000_000, 300],
  lanes: [10_000, 5],
  runs: [5, 1],
  seconds: [10, 1],
});
const random = choices(seed, 'dispatch');
const SIZES = [
  { waiting: 1000, lanes: 100 },
  { waiting: waiting / 10, lanes: lanes / 10 },
  { waiting, lanes },
].slice(sized(0, -1));

const tenantOf = (job) => TENANTS[job % TENANTS.length];
/** Builds of one length would end in waves, whose size would decide how many share a pass. */
const submitTo = (cluster, job) => submit(cluster, job, random.around(BUILD_MS, 0.5) / 1000, { tenant: tenantOf(job) });

/** Each lane is a job. Its first build is submitted, and the others are copies of that row, the lanes taking turns. */
async function fill(cluster, size) {
  await cluster.api('POST', '/queue/pause', {});
  for (const tenant of TENANTS.slice(1)) await cluster.api('PUT', `/tenants/${tenant}`, { shared: true });
  await saveJobs(cluster, size.lanes, (job) => ({
    tenant: tenantOf(job),
    requires: { labels: `kind-${job % KINDS}` },
  }));
  await inParallel(size.lanes, 32, (job) => submitTo(cluster, job));
  await cluster.removeInstance(cluster.first);
  const copied = `tenant, jobId, versionId, status, lane, priority, requires, onLoss, parameters, metadata, submittedBy, requestId`;
  await cluster.sql(`CREATE TEMPORARY TABLE firsts AS SELECT id, requestKey, ${copied} FROM builds`);
  const each = Math.ceil(size.waiting / size.lanes);
  for (let number = 2; number <= each; number++)
    await cluster.sql(
      `INSERT INTO builds (${copied}, number, requestKey, createdAt)
       SELECT ${copied}, ?, CONCAT(LPAD(?, 12, 0), LPAD(id, 20, 0)), UTC_TIMESTAMP(3) FROM firsts ORDER BY id`,
      [number, number],
    );
  await cluster.sql('UPDATE jobs SET nextNumber = ?', [each + 1]);
  await cluster.addInstance();
  await addSimulators(cluster, KINDS, { executors: 4, labelsOf: (index) => [`kind-${index}`] });
}

async function window(cluster) {
  const read = async () => {
    const [{ placed }] = await cluster.sql('SELECT COUNT(*) AS placed FROM attempts');
    const [loopSeconds, passes] = await cluster.first.metrics(
      'dispatch_round_seconds_sum',
      'dispatch_round_seconds_count',
    );
    return { placed, loopSeconds, passes };
  };
  const [before, cpu] = [await read(), watchCpu(pidsOf(cluster))];
  await delay(seconds * 1000);
  const [cores, after] = [cpu(), await read()];
  const perBuild = (total) => (1000 * total) / (after.placed - before.placed);
  const cpuMs = perBuild((cores.scheduler + cores.MariaDB + cores.Redis) * seconds);
  const inLoop = after.loopSeconds - before.loopSeconds;
  return { passMs: (1000 * inLoop) / (after.passes - before.passes), loopMs: perBuild(inLoop), cpuMs, cores };
}

/** Each build that starts is replaced, so the backlog keeps its size. */
async function measureDispatch(clusters) {
  for (const cluster of clusters) {
    cluster.onExecution = ({ job, finishedAt }) => finishedAt ?? void submitTo(cluster, Number(job.split('-').at(-1)));
    await cluster.api('POST', '/queue/resume', {});
  }
  await delay(WARM_UP_MS);
  const windows = await Promise.all(clusters.map((cluster) => repeat(runs, () => window(cluster))));
  for (const cluster of clusters) {
    cluster.onExecution = () => undefined;
    await cluster.api('POST', '/queue/pause', {});
  }
  const ratios = (index, field) => windows.at(index).map((it, run) => it[field] / windows[0][run][field]);
  const peaks = clusters.map((cluster) => megabytesOf(cluster.first.pid, 'VmHWM'));
  console.log(
    `${KINDS} kinds, ${TENANTS.length} tenants, 20 simulated slots, ${runs} windows of ${seconds} s, ${machine}`,
  );
  printTable([
    [
      'waiting, lanes',
      'ms a pass',
      'ratio',
      'loop ms a build',
      'ratio',
      'all CPU ms a build',
      'ratio',
      'most resident',
      'of one core',
    ],
    ...SIZES.map((size, index) => [
      `${size.waiting}, ${size.lanes}`,
      ...['passMs', 'loopMs', 'cpuMs'].flatMap((field) => [
        spread(column(windows[index], field), 1),
        spread(ratios(index, field), 2),
      ]),
      `${peaks[index].toFixed(0)} MB`,
      coresIn(column(windows[index], 'cores')),
    ]),
  ]);
  judge('a dispatch costs at most 1.2 times as much as with 1,000 waiting', median(ratios(-1, 'loopMs')) <= 1.2);
  judge('the leader stays within 400 MB', peaks.at(-1) <= 400);
}

async function measureRecovery(clusters) {
  const rows = [];
  for (const [name, fault] of Object.entries(FAULTS)) {
    const times = clusters.map(() => []);
    await repeat(runs, async () => {
      for (const [index, cluster] of clusters.entries()) times[index].push(await recoveryFrom(cluster, fault));
    });
    rows.push({ name, times, ratio: median(times.at(-1)) / median(times[0]) });
  }
  printTable([
    ['ms until a build starts after', ...SIZES.map((size) => `${size.waiting} waiting`), 'ratio'],
    ...rows.map(({ name, times, ratio }) => [name, ...times.map((each) => spread(each)), ratio.toFixed(2)]),
  ]);
  for (const { name, ratio } of rows) judge(`after ${name}, placing again takes at most 2 times as long`, ratio <= 2);
}

async function withClusters(clusters = []) {
  const size = SIZES[clusters.length];
  if (size) return withCluster((cluster) => fill(cluster, size).then(() => withClusters([...clusters, cluster])));
  for (const cluster of clusters) await waitFor('a leader', () => cluster.first.logged('leading')[0]);
  await measureDispatch(clusters);
  await measureRecovery(clusters);
}

await withClusters();
