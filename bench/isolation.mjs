// Each input of the hostile tenant, beside a bystander, on an instance of its own.
import { Hostile, silentNameServer } from '../chaos/hostile/hostile.mjs';
import { INPUTS } from '../chaos/hostile/inputs.mjs';
import { job } from '../chaos/hostile/job-xml.mjs';
import { call } from '../rig/api.mjs';
import { Cluster } from '../rig/cluster.mjs';
import { distAt } from '../rig/options.mjs';
import { delay, waitFor } from '../rig/wait.mjs';
import { judge, median, printTable, quantile } from './lib/figures.mjs';
import { readInputs, sized, someOf } from './lib/inputs.mjs';
import { megabytesOf, watchCpu } from './lib/usage.mjs';

const [REQUEST_MS, BUILD_MS] = [25, 500];
const LEAST_MS = sized(3000, 600);
/** The heap that Node gives itself in a container of 512 MB. */
const HEAP_MB = 256;
/** Less CPU time than this can't be told from the bystander's own. */
const NOISE_MS = 150;

const { inputs, dist } = readInputs({}, { inputs: 'A,B', dist: 'FOLDER' });
// The chaos run plays the other inputs.
const names = someOf(INPUTS, 'inputs', inputs ?? sized(undefined, 'half-character'));

/** Asks and builds at a fixed pace, however late the answers are, until `work` is done. A failure counts as endless. */
async function standBy({ url, pid }, work) {
  const timed = async (method, path, body) => {
    const answer = await call(url, method, `/api/v1${path}`, { body, timeoutMs: 30_000 });
    return { ...answer, ms: answer.status > 0 && answer.status < 300 ? answer.answeredAt - answer.sentAt : Infinity };
  };
  const requests = [];
  const starts = [];
  const build = async () => {
    const submitting = timed('POST', '/builds', { job: 'bystander' });
    requests.push(submitting);
    const { body, sentAt } = await submitting;
    const { startedAt } = (await timed('GET', `/builds/${body.id}?wait=20`)).body;
    return startedAt ? Date.parse(startedAt) - sentAt : Infinity;
  };
  const [began, cpu] = [performance.now(), watchCpu({ pid })];
  const timers = [
    setInterval(() => requests.push(timed('GET', '/builds?limit=5')), REQUEST_MS),
    setInterval(() => starts.push(build()), BUILD_MS),
  ];
  const [result] = await Promise.all([work(), delay(LEAST_MS)]);
  timers.forEach(clearInterval);
  const [cores, ms] = [cpu().pid, performance.now() - began];
  const waits = (await Promise.all(requests)).map((it) => it.ms);
  return { result, cores, ms, p99: quantile(waits, 0.99), starts: await Promise.all(starts) };
}

const nameServer = await silentNameServer();
const CLUSTER = {
  dist: distAt(dist),
  env: nameServer.env,
  nodeFlags: [`--max-old-space-size=${HEAP_MB}`, ...nameServer.nodeFlags],
  databaseFlags: ['--innodb-flush-log-at-trx-commit=2'],
  mayLogErrors: true,
};

const measure = (name, scale) =>
  Cluster.run(CLUSTER, async (cluster) => {
    const instance = cluster.first;
    const { shares } = INPUTS[name];
    if (!shares) await cluster.addController({ name: 'own', executors: 8 });
    const hostile = await Hostile.start(cluster, shares && ['default']);
    await cluster.retrying('PUT', '/jobs/bystander', { configXml: job() });
    await waitFor('the controllers to be up', () => cluster.allUp());
    await standBy(instance, () => undefined);
    const usual = await standBy(instance, () => undefined);
    const { result, cores, ms, p99, starts } = await standBy(instance, () => hostile.play(name, scale));
    return {
      ...result,
      p99,
      usualP99: usual.p99,
      lateMs: Math.max(...starts) - median(usual.starts),
      megabytes: megabytesOf(instance.pid, 'VmHWM'),
      leaseKept: instance.logged('no longer leading').length === 0,
      costMs: Math.max(0, (cores - usual.cores) * ms),
    };
  });

const rows = [];
for (const name of names) {
  const row = await measure(name, 1);
  if (INPUTS[name].sized) row.tenth = await measure(name, 0.1);
  row.growth = row.tenth && Math.max(row.costMs, NOISE_MS) / Math.max(row.tenth.costMs, NOISE_MS);
  console.log(`${name}: ${row.got.slice(0, 160)}`);
  rows.push(row);
}

printTable([
  ['Input', 'p99, ms', 'Usual', 'Start late by, ms', 'Most MB', 'Lease', 'CPU, ms', 'At a tenth', 'Growth'],
  ...rows.map((row) => [
    row.name,
    ...[row.p99, row.usualP99, row.lateMs, row.megabytes].map(Math.round),
    row.leaseKept ? 'kept' : 'LOST',
    Math.round(row.costMs),
    ...(row.tenth ? [Math.round(row.tenth.costMs), row.growth.toFixed(1)] : []),
  ]),
]);
const runs = rows.flatMap((row) => (row.tenth ? [row, row.tenth] : row));
for (const [target, holds] of Object.entries({
  "the bystander's p99 is under 250 ms": ({ p99 }) => p99 < 250,
  'each of its builds starts within 1 s of the usual time': ({ lateMs }) => lateMs < 1000,
  'the instance stays within 512 MB': ({ megabytes }) => megabytes < 512,
  'the lease is kept': ({ leaseKept }) => leaseKept,
  'ten times the input costs at most ten times as much': ({ growth = 1 }) => growth <= 10,
  'the hostile tenant gets an answer, and no 500': ({ statuses }) => !statuses.includes(0) && !statuses.includes(500),
})) {
  const missed = new Set(runs.filter((run) => !holds(run)).map(({ name }) => name));
  judge(`${target}${missed.size > 0 ? `, not with ${[...missed].join(', ')}` : ''}`, missed.size === 0);
}
