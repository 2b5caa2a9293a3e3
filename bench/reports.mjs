// How quickly reports and lists answer over a long history, and whether builds are held up meanwhile.
import { FIGURES } from '../dist/insight/reports/reports.dto.js';
import { Cluster } from '../rig/cluster.mjs';
import { delay } from '../rig/wait.mjs';
import { inSeconds, judge, machine, printTable, quantile, verify } from './lib/figures.mjs';
import { choices, readInputs, sized } from './lib/inputs.mjs';
import { addBuilds, addSubjects, DAY_MS } from './lib/long-history.mjs';

const TARGET_MS = 300;
const ASKED = sized(5, 1);
const PLACED = sized(100, 2);
/** A build that starts within one poll of a busy controller is on time. */
const ON_TIME_MS = 250;

const { seed, builds, cacheMb } = readInputs({ builds: [1_000_000, 100], cacheMb: [2048, 128] });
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
    const find = () => started().find((it) => Number(it.parameters.BUILD_NUMBER ?? it.number) === number);
    while (!find()) await delay(5);
    times.push(find().startedAt - sentAt);
    await delay(200);
  }
  return times;
}

async function measure(api, fleet) {
  const start = performance.now();
  while (!(await api('GET', '/reports/builds')).complete || !(await api('GET', '/reports/reliability')).complete)
    await delay(sized(2000, 200));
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
  verify(`the report counts all ${builds} builds`, total.builds === builds);
  judge(
    `each report and each list answers within ${TARGET_MS} ms, in the median`,
    answers.every(({ times }) => quantile(times, 0.5) <= TARGET_MS),
  );
  judge(`95% of builds start within ${ON_TIME_MS} ms meanwhile`, quantile(beside, 0.95) <= ON_TIME_MS);
}

const options = { env: { JSCHED_RATE_LIMIT: '0' }, databaseFlags: [`--innodb-buffer-pool-size=${cacheMb}M`] };
await Cluster.run(options, async (cluster) => {
  await addSubjects(cluster);
  await addBuilds(cluster, builds, choices(seed, 'history'));
  await measure(cluster.api, cluster.simulators);
});
