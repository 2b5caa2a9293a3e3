// What a dispatch and a recovery cost under backlogs of three sizes. The three stands run side by side.
import { delay, until } from '../../chaos/wait.mjs';
import { column, inParallel, judge, median, printTable, repeat, spread } from '../figures.mjs';
import { choices, readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { FAULTS, recoveryFrom } from './faults.mjs';
import { Stand } from './stand.mjs';
import { coresIn, megabytesOf, watchCpu } from './usage.mjs';
import { saveJobs, submit } from './work.mjs';

const TENANTS = ['default', 'web', 'mobile', 'data'];
const KINDS = 5;
const BUILD_MS = 2000;
const WARM_UP_MS = 20_000;
const { waiting, lanes, runs, seconds, seed } = readNumbers({
  waiting: 1_000_000,
  lanes: 10_000,
  runs: 5,
  seconds: 10,
});
const random = choices(seed, 'dispatch');
const SIZES = [
  { waiting: 1000, lanes: 100 },
  { waiting: waiting / 10, lanes: lanes / 10 },
  { waiting, lanes },
];

const tenantOf = (job) => TENANTS[job % TENANTS.length];
/** Builds of one length would end in waves, whose size would decide how many share a pass. */
const submitTo = (stand, job) => submit(stand, job, random.around(BUILD_MS, 0.5) / 1000, { tenant: tenantOf(job) });

/** Each lane is a job. Its first build is submitted, and the others are copies of that row, the lanes taking turns. */
async function fill(stand, size) {
  await stand.api('POST', '/queue/pause', {});
  for (const tenant of TENANTS.slice(1)) await stand.api('PUT', `/tenants/${tenant}`, { shared: true });
  await saveJobs(stand, size.lanes, (job) => ({ tenant: tenantOf(job), requires: { labels: `kind-${job % KINDS}` } }));
  await inParallel(size.lanes, 32, (job) => submitTo(stand, job));
  await stand.retire(stand.leader);
  const copied = `tenant, jobId, versionId, status, lane, priority, requires, onLoss, parameters, metadata, submittedBy, requestId`;
  await stand.sql(`CREATE TEMPORARY TABLE firsts AS SELECT id, requestKey, ${copied} FROM builds`);
  const each = Math.ceil(size.waiting / size.lanes);
  for (let number = 2; number <= each; number++)
    await stand.sql(
      `INSERT INTO builds (${copied}, number, requestKey, createdAt)
       SELECT ${copied}, ?, CONCAT(LPAD(?, 12, 0), LPAD(id, 20, 0)), UTC_TIMESTAMP(3) FROM firsts ORDER BY id`,
      [number, number],
    );
  await stand.sql('UPDATE jobs SET nextNumber = ?', [each + 1]);
  await stand.addInstance();
  await stand.addControllers(KINDS, { executors: 4, labelsOf: (index) => [`kind-${index}`] });
}

async function window(stand) {
  const read = async () => {
    const [{ placed }] = await stand.sql('SELECT COUNT(*) AS placed FROM attempts');
    const [loopSeconds, passes] = await stand.leader.metrics(
      'dispatch_round_seconds_sum',
      'dispatch_round_seconds_count',
    );
    return { placed, loopSeconds, passes };
  };
  const [before, cpu] = [await read(), watchCpu(stand.pids)];
  await delay(seconds * 1000);
  const [cores, after] = [cpu(), await read()];
  const perBuild = (total) => (1000 * total) / (after.placed - before.placed);
  const cpuMs = perBuild((cores.scheduler + cores.MariaDB + cores.Redis) * seconds);
  const inLoop = after.loopSeconds - before.loopSeconds;
  return { passMs: (1000 * inLoop) / (after.passes - before.passes), loopMs: perBuild(inLoop), cpuMs, cores };
}

/** Each build that starts is replaced, so the backlog keeps its size. */
async function measureDispatch(stands) {
  for (const stand of stands) {
    stand.onExecution = ({ job, finishedAt }) => finishedAt ?? void submitTo(stand, Number(job.split('-').at(-1)));
    await stand.api('POST', '/queue/resume', {});
  }
  await delay(WARM_UP_MS);
  const windows = await Promise.all(stands.map((stand) => repeat(runs, () => window(stand))));
  for (const stand of stands) {
    stand.onExecution = () => undefined;
    await stand.api('POST', '/queue/pause', {});
  }
  const ratios = (index, field) => windows[index].map((it, run) => it[field] / windows[0][run][field]);
  const peaks = stands.map((stand) => megabytesOf(stand.leader.pid, 'VmHWM'));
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
  judge('a dispatch costs at most 1.2 times as much as with 1,000 waiting', median(ratios(2, 'loopMs')) <= 1.2);
  judge('the leader stays within 400 MB', peaks[2] <= 400);
}

async function measureRecovery(stands) {
  const rows = [];
  for (const [name, fault] of Object.entries(FAULTS)) {
    const times = stands.map(() => []);
    await repeat(runs, async () => {
      for (const [index, stand] of stands.entries()) times[index].push(await recoveryFrom(stand, fault));
    });
    rows.push({ name, times, ratio: median(times[2]) / median(times[0]) });
  }
  printTable([
    ['ms until a build starts after', ...SIZES.map((size) => `${size.waiting} waiting`), 'ratio'],
    ...rows.map(({ name, times, ratio }) => [name, ...times.map((each) => spread(each)), ratio.toFixed(2)]),
  ]);
  for (const { name, ratio } of rows) judge(`after ${name}, placing again takes at most 2 times as long`, ratio <= 2);
}

async function withStands(stands = []) {
  const size = SIZES[stands.length];
  if (size) return Stand.run((stand) => fill(stand, size).then(() => withStands([...stands, stand])));
  for (const stand of stands) await until('a leader', async () => (await stand.leader.logged('"msg":"leading"'))[0]);
  await measureDispatch(stands);
  await measureRecovery(stands);
}

await withStands();
