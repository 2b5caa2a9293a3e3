// Whether memory, Redis keys, connections and latency stay flat under a steady load. Two sizes run side by side.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { delay, within } from '../../chaos/wait.mjs';
import { column, judge, median, printTable, quantile, repeat } from '../figures.mjs';
import { choices, readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { Stand } from './stand.mjs';
import { coresIn, megabytesOf, watchCpu } from './usage.mjs';
import { saveJobs, submit } from './work.mjs';

const PERIODS = 6;
const SAMPLE_MS = 2000;
/** Bursts go to controllers of their own, so that builds pass through the hot window and delay none that is timed. */
const BURST = { everyMs: 20_000, builds: 40, jobs: 10 };
const JOBS = 10;
/** The last period may be this much above the first, and one unit. */
const FLAT = 1.15;
const { minutes, warmUp, rate, seed } = readNumbers({ minutes: 30, warmUp: 2, rate: 20 });
const random = choices(seed, 'soak');
const periodMs = (minutes * 60_000) / PERIODS;

let calledBack = 0;
const receiver = createServer((request, response) => request.resume().on('end', () => response.end(`${++calledBack}`)));
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const callbackUrl = `http://127.0.0.1:${receiver.address().port}/`;

/** Submits at random moments, and follows some builds as a caller would. Returns a way to stop. */
function applyLoad(stand, perSecond, onStarted) {
  const known = new Map();
  const meet = (key, half) => {
    const { sentAt, startedAt } = Object.assign(half, known.get(key));
    if (!sentAt || !startedAt) return known.set(key, half);
    known.delete(key);
    onStarted(startedAt - sentAt);
  };
  stand.onExecution = ({ job, parameters, startedAt, finishedAt }) => {
    if (!finishedAt && job.split('-').at(-1) < JOBS) meet(`${job} ${parameters.BUILD_NUMBER}`, { startedAt });
  };
  const one = async () => {
    const [sentAt, metadata] = [Date.now(), { ticket: random.between(0, 1e9) }];
    const seconds = random.around(3000, 0.5) / 1000;
    const { id, job, number } = await submit(stand, random.between(0, JOBS - 1), seconds, { callbackUrl, metadata });
    meet(`${job} ${number}`, { sentAt });
    if (id % 10 === 0) await stand.api('GET', `/builds/${id}?wait=30`);
  };
  const pending = new Set();
  const track = (work) => pending.add(work) && work.finally(() => pending.delete(work));
  const timers = [
    setInterval(() => random.arrivals(perSecond, 1000 / perSecond).map((ms) => track(delay(ms).then(one))), 1000),
    setInterval(
      () => track(repeat(BURST.builds, (index) => submit(stand, JOBS + (index % BURST.jobs), 3, { callbackUrl }))),
      BURST.everyMs,
    ),
    setInterval(() => track(stand.leader.metrics()), 15_000),
  ];
  return async () => {
    timers.forEach(clearInterval);
    await Promise.all(pending);
  };
}

const count = async (stand, rows) => (await stand.sql(`SELECT COUNT(*) AS count FROM ${rows}`))[0].count;
const OPEN_BUILDS = "builds WHERE status IN ('queued', 'starting', 'running')";
const OPEN_WEBHOOKS = "deliveries WHERE status = 'pending'";

async function sample(stand) {
  await delay(SAMPLE_MS);
  const [leader, other] = column(stand.instances, 'pid');
  return {
    'leader, MB': megabytesOf(leader),
    'other, MB': megabytesOf(other),
    'Redis keys': await stand.redis.dbsize(),
    'Redis clients': Number(/connected_clients:(\d+)/.exec(await stand.redis.info('clients'))[1]),
    'database connections': await stand.status('Threads_connected'),
    "leader's descriptors": readdirSync(`/proc/${leader}/fd`).length,
    'open builds': await count(stand, OPEN_BUILDS),
  };
}

const soak = (perSecond) =>
  Stand.run(async (stand) => {
    await stand.addControllers(perSecond + 2, {
      executors: 8,
      hook: true,
      labelsOf: (at) => [at > 1 ? 'steady' : 'burst'],
    });
    await saveJobs(stand, JOBS + BURST.jobs, (job) => ({ requires: { labels: job < JOBS ? 'steady' : 'burst' } }));
    await stand.addInstance();
    let waits = [];
    const stop = applyLoad(stand, perSecond, (ms) => waits.push(ms));
    await delay(warmUp * 60_000);
    const cpu = watchCpu({ ...stand.pids, other: stand.instances[1].pid });
    const periods = await repeat(PERIODS, async (index) => {
      waits = [];
      const samples = [];
      for (const end = performance.now() + periodMs; performance.now() < end;) samples.push(await sample(stand));
      const levels = Object.keys(samples[0]).map((name) => [name, quantile(column(samples, name), 0.9)]);
      const behind = `${await count(stand, OPEN_BUILDS)} builds and ${await count(stand, OPEN_WEBHOOKS)} webhooks are open`;
      console.error(`${perSecond} a second, period ${index + 1} of ${PERIODS}: ${behind}`);
      return { ...Object.fromEntries(levels), 'to start, ms': median(waits), 'p95, ms': quantile(waits, 0.95) };
    });
    const cores = cpu();
    await stop();
    const left = async () => (await count(stand, OPEN_BUILDS)) + (await count(stand, OPEN_WEBHOOKS));
    await within(60_000, async () => (await left()) === 0, 1000);
    return {
      perSecond,
      periods,
      cores,
      builds: await count(stand, 'builds'),
      good: await count(stand, "attempts WHERE status = 'succeeded'"),
      unfinished: await stand.sql(`SELECT id, status FROM ${OPEN_BUILDS} LIMIT 5`),
    };
  });

const results = await Promise.all([soak(rate), soak(Math.ceil(rate / 10))]);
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
  judge(
    `every build succeeded${unfinished.map(({ id, status }) => `, but ${id} is still ${status}`).join('')}`,
    good === builds,
  );
}
judge('each start and end was called back', calledBack >= 2 * (results[0].builds + results[1].builds));
