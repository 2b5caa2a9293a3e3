// Durable acceptances a second, beside gearmand's on the same database server.
import { startEcho } from '../lib/echo.mjs';
import { column, judge, machine, median, printTable, repeat, spread, sum, verify } from '../lib/figures.mjs';
import { hasGearmand, startGearman } from '../lib/gearman.mjs';
import { readInputs, sized, variants } from '../lib/inputs.mjs';
import { addSimulators, storePids, withCluster } from '../lib/performance-cluster.mjs';
import { coresIn, watchCpu } from '../lib/usage.mjs';
import { load, schedulerProtocol } from '../lib/wire.mjs';
import { longBuildBodies, saveJobs } from '../lib/work.mjs';

const CONNECTIONS = variants([64, 6, 1]);
const { runs, seconds: given, jobs } = readInputs({ runs: [5, 1], seconds: [4, 1], jobs: [10, 2] });
const seconds = sized(given, given / 5);
const bodyOf = longBuildBodies(jobs);
const withGearmand = hasGearmand();
if (!withGearmand)
  console.log('Not run: the part of accept that needs gearmand, which scripts/setup-bench.sh installs.');

await withCluster(async (cluster) => {
  await addSimulators(cluster, 2, { executors: 4 });
  await saveJobs(cluster, jobs);
  await cluster.addInstance();
  const token = await cluster.tokenFor('submitter');
  const via = (servers) => ({
    protocol: schedulerProtocol(column(servers, 'url'), token, bodyOf),
    pids: column(servers, 'pid'),
  });
  const echo = await startEcho();
  const servers = {
    ...(withGearmand && { gearmand: { ...(await startGearman(cluster, bodyOf)), table: 'gearman.gearman_queue' } }),
    scheduler: { ...via([cluster.first]), table: 'builds' },
    'two schedulers': { ...via(cluster.instances), table: 'builds' },
    'Fastify alone, storing nothing': via([echo]),
  };
  const compared = ['gearmand', 'scheduler'].filter((name) => servers[name]);
  const namesAt = (connections) => (connections < CONNECTIONS[0] ? compared : Object.keys(servers));
  const results = [];
  const measure = async (connections) => {
    for (const name of namesAt(connections)) {
      const { protocol, pids, table } = servers[name];
      const cpu = watchCpu({ server: pids, ...storePids(cluster), generator: process.pid });
      results.push({ name, table, connections, ...(await load(protocol, connections, seconds)), cpu: cpu() });
    }
  };
  try {
    // This warms up, and is not shown.
    await measure(2 * CONNECTIONS[0]);
    for (const connections of CONNECTIONS) await repeat(runs, () => measure(connections));
  } finally {
    await echo.stop();
  }

  const of = (name, connections) => results.filter((it) => it.name === name && it.connections === connections);
  const ratiosOf = (name, connections) =>
    of(name, connections).map((it, run) => it.perSecond / of('gearmand', connections)[run]?.perSecond);
  const rowOf = (name, connections) => [
    `${connections}, ${name}`,
    spread(column(of(name, connections), 'perSecond')),
    name === 'gearmand' || !withGearmand ? '' : spread(ratiosOf(name, connections), 2),
    ...['p50', 'p99'].map((field) => spread(column(of(name, connections), field), 1)),
    coresIn(column(of(name, connections), 'cpu')),
  ];
  console.log(`${runs} alternating runs of ${seconds} s, ${jobs} jobs, ${machine}`);
  printTable([
    ['connections', 'a second', 'ratio', 'p50, ms', 'p99, ms', 'of one core'],
    ...CONNECTIONS.flatMap((connections) => namesAt(connections).map((name) => rowOf(name, connections))),
  ]);
  const [{ flush }] = await cluster.sql('SELECT @@innodb_flush_log_at_trx_commit AS flush');
  for (const name of compared) {
    const { table } = servers[name];
    const [{ count: stored }] = await cluster.sql(`SELECT COUNT(*) AS count FROM ${table}`);
    const answered = sum(results.filter((it) => it.table === table).map(({ count }) => count));
    verify(`${name} has stored, with a flush at each commit, all that it answered`, flush === 1 && stored === answered);
  }
  judge('at 64 connections, at least 2 times the acceptances of gearmand', median(ratiosOf('scheduler', 64)) >= 2);
});
