// Whether memory, Redis keys, connections and latency stay flat under a steady load. Two sizes run side by side.
import { readdirSync } from 'node:fs';
import { startReceiver } from '../../rig/receiver.mjs';
import { delay, within } from '../../rig/wait.mjs';
import { column, judge, machine, median, printTable, quantile, repeat, sum, verify } from '../lib/figures.mjs';
import { choices, readInputs, sized, withTenth } from '../lib/inputs.mjs';
import { addSimulators, databaseStatus, pidsOf, withCluster } from '../lib/performance-cluster.mjs';
import { coresIn, megabytesOf, watchCpu } from '../lib/usage.mjs';
import { saveJobs, submit } from '../lib/work.mjs';

const PERIODS = sized(6, 2);
const SAMPLE_MS = sized(2000, 500);
const MINUTE_MS = sized(60_000, 1000);
const BUILD_SECONDS = sized(3, 0.2);
/** Bursts go to controllers of their own, so that builds pass through the hot window and delay none that is timed. */
const BURST = { everyMs: MINUTE_MS / 3, builds: sized(40, 1), jobs: sized(10, 1) };
const JOBS = sized(10, 2);
/** The last period may be this much above the first, and one unit. */
const FLAT = 1.15;
const { minutes, warmUp, rate, seed } = readInputs({ minutes: [30, 2], warmUp: [2, 1], rate: [20, 2] });
const random = choices(seed, 'soak');
const periodMs = (minutes * MINUTE_MS) / PERIODS;

let calledBack = 0;
const receiver = await startReceiver((_, response) => response.end(`${++calledBack}`));
const callbackUrl = receiver.url;

/** Submits at random moments, and follows some builds as a caller would. Returns a way to stop. */
function applyLoad(cluster, perSecond, onStarted) {
  const known = new Map();
  const meet = (key, half) => {
    const { sentAt, startedAt } = Object.assign(half, known.get(key));
    if (!sentAt || !startedAt) return known.set(key, half);
    known.delete(key);
    onStarted(startedAt - sentAt);
  };
  cluster.onExecution = ({ job, number, parameters, startedAt, finishedAt }) => {
    if (!finishedAt && job.split('-').at(-1) < JOBS) meet(`${job} ${parameters.BUILD_NUMBER ?? number}`, { startedAt });
  };
  const one = async () => {
    const [sentAt, metadata] = [Date.now(), { ticket: random.between(0, 1e9) }];
    const seconds = random.around(1000 * BUILD_SECONDS, 0.5) / 1000;
    const { id, job, number } = await submit(cluster, random.between(0, JOBS - 1), seconds, { callbackUrl, metadata });
    meet(`${job} ${number}`, { sentAt });
    if (id % 10 === 0) await cluster.api('GET', `/builds/${id}?wait=30`);
  };
  const pending = new Set();
  const track = (work) => pending.add(work) && work.finally(() => pending.delete(work));
  const timers = [
    setInterval(() => random.arrivals(perSecond, 1000 / perSecond).map((ms) => track(delay(ms).then(one))), 1000),
    setInterval(
      () =>
        track(
          repeat(BURST.builds, (index) => submit(cluster, JOBS + (index % BURST.jobs), BUILD_SECONDS, { callbackUrl })),
        ),
      BURST.everyMs,
    ),
    setInterval(() => track(cluster.first.metrics()), MINUTE_MS / 4),
  ];
  return async () => {
    timers.forEach(clearInterval);
    await Promise.all(pending);
  };
}

const count = async (cluster, rows) => (await cluster.sql(`SELECT COUNT(*) AS count FROM ${rows}`))[0].count;
const OPEN_BUILDS = "builds WHERE status IN ('queued', 'starting', 'running')";
const OPEN_WEBHOOKS = "deliveries WHERE status = 'pending'";

async function sample(cluster) {
  await delay(SAMPLE_MS);
  const [leader, other] = column(cluster.instances, 'pid');
  return {
    'leader, MB': megabytesOf(leader),
    'other, MB': megabytesOf(other),
    'Redis keys': await cluster.redis.ask('DBSIZE'),
    'Redis clients': Number(/connected_clients:(\d+)/.exec(await cluster.redis.ask('INFO', 'clients'))[1]),
    'database connections': await databaseStatus(cluster, 'Threads_connected'),
    "leader's descriptors": readdirSync(`/proc/${leader}/fd`).length,
    'open builds': await count(cluster, OPEN_BUILDS),
  };
}

const soak = (perSecond) =>
  withCluster(async (cluster) => {
    await addSimulators(cluster, perSecond + 2, {
      executors: 8,
      hook: true,
      labelsOf: (at) => [at > 1 ? 'steady' : 'burst'],
    });
    await saveJobs(cluster, JOBS + BURST.jobs, (job) => ({ requires: { labels: job < JOBS ? 'steady' : 'burst' } }));
    await cluster.addInstance();
    let waits = [];
    const stop = applyLoad(cluster, perSecond, (ms) => waits.push(ms));
    await delay(warmUp * MINUTE_MS);
    const cpu = watchCpu({ ...pidsOf(cluster), other: cluster.instances[1].pid });
    const periods = await repeat(PERIODS, async (index) => {
      waits = [];
      const samples = [];
      for (const end = performance.now() + periodMs; performance.now() < end;) samples.push(await sample(cluster));
      const levels = Object.keys(samples[0]).map((name) => [name, quantile(column(samples, name), 0.9)]);
      const behind = `${await count(cluster, OPEN_BUILDS)} builds and ${await count(cluster, OPEN_WEBHOOKS)} webhooks are open`;
      console.error(`${perSecond} a second, period ${index + 1} of ${PERIODS}: ${behind}`);
      return { ...Object.fromEntries(levels), 'to start, ms': median(waits), 'p95, ms': quantile(waits, 0.95) };
    });
    const cores = cpu();
    await stop();
    const left = async () => (await count(cluster, OPEN_BUILDS)) + (await count(cluster, OPEN_WEBHOOKS));
    await within(60_000, async () => (await left()) === 0, 250);
    return {
      perSecond,
      periods,
      cores,
      builds: await count(cluster, 'builds'),
      good: await count(cluster, "attempts WHERE status = 'succeeded'"),
      unfinished: await cluster.sql(`SELECT id, status FROM ${OPEN_BUILDS} LIMIT 5`),
    };
  });

const results = await Promise.all(withTenth(rate).map(soak));
receiver.close();
console.log(`Two instances and simulated controllers, ${minutes} minutes after ${warmUp} to warm up, ${machine}`);
for (const { perSecond, periods, cores, builds, good, unfinished } of results) {
  const names = Object.keys(periods[0]);
  console.log(`\n${perSecond} builds a second, ${builds} in all. Of one core: ${coresIn([cores])}`);
  printTable([
    ['until minute', ...periods.map((_, index) => Number((((index + 1) * minutes) / PERIODS).toFixed(1)))],
    ...names.map((name) => [name, ...column(periods, name).map(Math.round)]),
  ]);
  const risen = names.filter((name) => periods.at(-1)[name] > FLAT * periods[0][name] + 1);
  judge(
    `the last period is within ${FLAT} times the first${risen.map((name) => `, but not in ${name}`).join('')}`,
    risen.length === 0,
  );
  verify(
    `every build succeeded${unfinished.map(({ id, status }) => `, but ${id} is still ${status}`).join('')}`,
    good === builds,
  );
}
verify('each start and end was called back', calledBack >= 2 * sum(column(results, 'builds')));
