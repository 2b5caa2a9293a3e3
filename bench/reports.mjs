// How quickly reports and lists answer over a long history, and whether builds are held up meanwhile.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createConnection } from 'mysql2/promise';
import { startMariaDb, startRedis } from '../dist/platform/embedded/servers.js';
import { Transaction } from '../dist/platform/database/transaction.js';
import { parseDatabaseUrl } from '../dist/platform/config/store-urls.js';
import { FIGURES } from '../dist/insight/reports/reports.dto.js';
import { SimulatedJenkins } from '../dist/devtools/simulator/index.js';
import { inSeconds, judge, printTable, quantile } from './figures.mjs';
import { choices, readNumbers } from './inputs.mjs';
import { addBuilds, addSubjects, DAY_MS } from './long-history.mjs';
import { machine, withScheduler } from './scheduler.mjs';

const TARGET_MS = 300;
const ASKED = 5;
const PLACED = 100;
/** A build that starts within one poll of a busy controller is on time. */
const ON_TIME_MS = 250;

const { seed, builds, cacheMb } = readNumbers({ builds: 1_000_000, cacheMb: 2048 });
const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();
const inMs = (ms) => `${ms.toFixed(0)} ms`;

const REPORTS = [
  ...Object.keys(FIGURES),
  'builds?groupBy=hour&timeZone=Asia/Shanghai',
  'times?groupBy=job',
  'times?job=team-0&groupBy=week,controller',
  'utilisation?groupBy=day,controller',
].map((report) => `/reports/${report}`);

const LISTS = [
  ...[
    '',
    'cursor=1000',
    'job=team-0/job-0',
    'job=team-20/job-495',
    'job=team-0/job-0&number=1',
    'job=team-0/job-0&status=lost',
    'job=team-0/job-0&status=queued,running',
    'number=1',
    'status=failed,lost',
    'status=expired',
    'controller=c0',
    'controller=c3',
    'requestedBy=user-7',
    'metadata=ticket=7',
    'metadata=source=portal',
    `since=${daysAgo(0.005)}`,
    `until=${daysAgo(25)}`,
  ].map((query) => `/builds?${query}`),
  ...['', 'status=lost', 'status=queued', 'controller=c3', 'job=team-0/job-0'].map(
    (query) => `/dashboard/builds?${query}`,
  ),
  '/deliveries',
  '/deliveries?status=failed',
  '/deliveries?build=7',
  '/jobs',
  '/dashboard/jobs',
  '/dashboard/slots',
  '/controllers',
  '/queue',
  '/queue/lanes',
  '/alerts',
  '/audit',
  '/jenkins/api/json',
  '/jenkins/job/team-0/job/job-0/api/json',
  '/jenkins/job/team-0/job/job-0/api/json?depth=1',
  '/jenkins/job/team-0/job/job-0/lastFailedBuild/api/json',
  '/jenkins/api/json?tree=jobs[name,jobs[name,url,color,lastBuild[number,result]]]',
];

async function timesOf(api, path) {
  const times = [];
  while (times.length < ASKED) {
    const start = performance.now();
    await api('GET', path);
    times.push(performance.now() - start);
  }
  return times;
}

/** From each submission to its start on a simulated controller. */
async function place(api, fleet) {
  const started = () => fleet.flatMap(({ executions }) => executions);
  const times = [];
  while (times.length < PLACED) {
    const sentAt = Date.now();
    const { number } = await api('POST', '/builds', { job: 'team-1/job-1' });
    const find = () => started().find(({ parameters }) => parameters.BUILD_NUMBER === String(number));
    while (!find()) await delay(5);
    times.push(find().startedAt - sentAt);
    await delay(200);
  }
  return times;
}

async function measure(api, fleet) {
  const start = performance.now();
  while (!(await api('GET', '/reports/builds')).complete || !(await api('GET', '/reports/reliability')).complete)
    await delay(2000);
  const { total } = await api('GET', '/reports/builds');
  console.log(`${total.builds} finished builds, a buffer pool of ${cacheMb} MB, seed ${seed}, ${machine}`);
  console.log(`The last of them were counted ${inSeconds(performance.now() - start)} after they were stored.`);

  const alone = await place(api, fleet);
  const answers = [];
  for (const path of [...REPORTS, ...LISTS]) answers.push({ path, times: await timesOf(api, path) });
  const placing = place(api, fleet);
  const done = new AbortController();
  void placing.finally(() => done.abort());
  while (!done.signal.aborted) for (const path of REPORTS) await api('GET', path);
  const beside = await placing;

  const plain = quantile(answers.find(({ path }) => path === '/builds?').times, 0.5);
  printTable([
    [`asked ${ASKED} times`, 'median', 'most', 'times /builds'],
    ...answers.map(({ path, times }) => {
      const median = quantile(times, 0.5);
      return [path, inMs(median), inMs(Math.max(...times)), (median / plain).toFixed(1)];
    }),
  ]);
  const row = (title, times) => [title, ...[0.5, 0.95, 0.999].map((share) => inMs(quantile(times, share)))];
  printTable([
    [`from submission to start, ${PLACED} builds`, 'median', 'p95', 'most'],
    row('alone', alone),
    row('while reports are asked for without a pause', beside),
  ]);
  judge(`the report counts all ${builds} builds`, total.builds === builds);
  judge(
    `each report and each list answers within ${TARGET_MS} ms, in the median`,
    answers.every(({ times }) => quantile(times, 0.5) <= TARGET_MS),
  );
  judge(`95% of builds start within ${ON_TIME_MS} ms meanwhile`, quantile(beside, 0.95) <= ON_TIME_MS);
}

const folder = await mkdtemp(join(tmpdir(), 'jsched-bench-'));
const [database, redis] = await Promise.all([startMariaDb(folder), startRedis(folder)]);
const fleet = [];
try {
  const { socket, username, password, database: name } = parseDatabaseUrl(database.url);
  const connection = await createConnection({
    socketPath: socket,
    user: username,
    password,
    database: name,
    timezone: 'Z',
  });
  const sql = new Transaction({ query: async (...statement) => (await connection.query(...statement))[0] });
  await sql.execute(`SET GLOBAL innodb_buffer_pool_size = ${cacheMb * 2 ** 20}`);
  const settings = {
    DATABASE_URL: database.url,
    REDIS_URL: redis.url,
    JSCHED_SECRET_KEY: 'k'.repeat(32),
    JSCHED_RATE_LIMIT: '0',
  };
  await withScheduler(settings, async (api) => {
    await addSubjects(api, async () => fleet[fleet.push(await SimulatedJenkins.start({ executors: 4 })) - 1]);
    await addBuilds(sql, builds, choices(seed, 'history'));
    await measure(api, fleet);
  });
  await connection.end();
} finally {
  await Promise.all([...fleet.map((jenkins) => jenkins.close()), database.stop(), redis.stop()]);
  await rm(folder, { recursive: true });
}
