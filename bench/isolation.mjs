// Each input of the hostile tenant, beside a bystander, on an instance of its own.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hostile, startSilentNameServer } from '../chaos/hostile/hostile.mjs';
import { INPUTS } from '../chaos/hostile/inputs.mjs';
import { job } from '../chaos/hostile/job-xml.mjs';
import { readOptions, refuse } from '../chaos/options.mjs';
import { call } from '../chaos/rig/api.mjs';
import { Cluster } from '../chaos/rig/cluster.mjs';
import { RedisServer } from '../chaos/rig/redis.mjs';
import { Sandbox } from '../chaos/rig/sandbox.mjs';
import { delay, until } from '../chaos/wait.mjs';
import { judge, median, printTable, quantile } from './figures.mjs';
import { megabytesOf, watchCpu } from './performance/usage.mjs';

const [REQUEST_MS, BUILD_MS] = [25, 500];
const LEAST_MS = 3000;
/** The heap that Node gives itself in a container of 512 MB. */
const HEAP_MB = 256;
/** Less CPU time than this can't be told from the bystander's own. */
const NOISE_MS = 150;

const given = readOptions('Usage: node bench/isolation.mjs [--inputs A,B] [--dist FOLDER]', {
  inputs: { type: 'string' },
});
const names = given.inputs?.split(',') ?? Object.keys(INPUTS);
if (!names.every((name) => Object.hasOwn(INPUTS, name)))
  refuse(`--inputs must be some of ${Object.keys(INPUTS).join(',')}`);

/** Asks and builds at a fixed pace, however late the answers are, until `work` is done. A failure counts as endless. */
async function standBy({ url, process: { pid } }, work) {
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

async function measure(name, scale, nameServer) {
  const sandbox = new Sandbox();
  sandbox.fail = (error) => console.error(error.message);
  try {
    const redis = new RedisServer(sandbox, 'redis', await sandbox.port());
    await redis.start();
    const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}`, CHAOS_NAME_SERVER: nameServer };
    const cluster = await Cluster.start(sandbox, { dist: given.dist, redis, instances: 1, env });
    const [instance] = cluster.instances;
    const { shares } = INPUTS[name];
    if (!shares) await cluster.addController({ name: 'own', executors: 8 });
    const hostile = await Hostile.start(cluster, shares && ['default']);
    await cluster.manage('PUT', '/jobs/bystander', { configXml: job() });
    await until('the controllers to be up', () => cluster.allUp());
    await standBy(instance, () => undefined);
    const usual = await standBy(instance, () => undefined);
    const { result, cores, ms, p99, starts } = await standBy(instance, () => hostile.play(name, scale));
    const log = readFileSync(join(sandbox.folder, 'logs', `${instance.name}.log`), 'utf8');
    return {
      ...result,
      p99,
      usualP99: usual.p99,
      lateMs: Math.max(...starts) - median(usual.starts),
      megabytes: megabytesOf(instance.process.pid, 'VmHWM'),
      leaseKept: !log.includes('"msg":"no longer leading"'),
      costMs: Math.max(0, (cores - usual.cores) * ms),
    };
  } finally {
    await sandbox.close();
  }
}

const nameServer = await startSilentNameServer();
const rows = [];
for (const name of names) {
  const row = await measure(name, 1, nameServer);
  if (INPUTS[name].sized) row.tenth = await measure(name, 0.1, nameServer);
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
process.exit();
