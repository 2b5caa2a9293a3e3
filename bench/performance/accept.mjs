// Durable acceptances a second, beside gearmand's on the same database server.
import { column, judge, median, printTable, repeat, spread, sum } from '../figures.mjs';
import { readNumbers } from '../inputs.mjs';
import { machine } from '../scheduler.mjs';
import { startEcho } from './echo.mjs';
import { startGearman } from './gearman.mjs';
import { Stand } from './stand.mjs';
import { coresIn, watchCpu } from './usage.mjs';
import { load, schedulerProtocol } from './wire.mjs';
import { jobNamed, saveJobs } from './work.mjs';

const CONNECTIONS = [64, 6, 1];
const { runs, seconds, jobs } = readNumbers({ runs: 5, seconds: 4, jobs: 10 });

let serial = 0;
const bodyOf = () => JSON.stringify({ job: jobNamed(serial++ % jobs), parameters: { DURATION: '3600' } });

await Stand.run(async (stand) => {
  await stand.addControllers(2, { executors: 4 });
  await saveJobs(stand, jobs);
  await stand.addInstance();
  const token = await stand.tokenFor('submitter');
  const via = (servers) => ({
    protocol: schedulerProtocol(column(servers, 'url'), token, bodyOf),
    pids: column(servers, 'pid'),
  });
  const [gearman, echo] = [await startGearman(stand, bodyOf), await startEcho()];
  const servers = {
    gearmand: { ...gearman, table: 'gearman.gearman_queue' },
    scheduler: { ...via([stand.leader]), table: 'builds' },
    'two schedulers': { ...via(stand.instances), table: 'builds' },
    'Fastify alone, storing nothing': via([echo]),
  };
  const namesAt = (connections) => Object.keys(servers).slice(0, connections < CONNECTIONS[0] ? 2 : undefined);
  const results = [];
  const measure = async (connections) => {
    for (const name of namesAt(connections)) {
      const { protocol, pids, table } = servers[name];
      const cpu = watchCpu({ server: pids, ...stand.storePids, generator: process.pid });
      results.push({ name, table, connections, ...(await load(protocol, connections, seconds)), cpu: cpu() });
    }
  };
  try {
    // This warms up, and is not shown.
    await measure(2 * CONNECTIONS[0]);
    for (const connections of CONNECTIONS) await repeat(runs, () => measure(connections));
  } finally {
    await Promise.all([gearman.stop(), echo.stop()]);
  }

  const of = (name, connections) => results.filter((it) => it.name === name && it.connections === connections);
  const ratiosOf = (name, connections) =>
    of(name, connections).map((it, run) => it.perSecond / of('gearmand', connections)[run].perSecond);
  const rowOf = (name, connections) => [
    `${connections}, ${name}`,
    spread(column(of(name, connections), 'perSecond')),
    name === 'gearmand' ? '' : spread(ratiosOf(name, connections), 2),
    ...['p50', 'p99'].map((field) => spread(column(of(name, connections), field), 1)),
    coresIn(column(of(name, connections), 'cpu')),
  ];
  console.log(`${runs} alternating runs of ${seconds} s, ${jobs} jobs, ${machine}`);
  printTable([
    ['connections', 'a second', 'ratio', 'p50, ms', 'p99, ms', 'of one core'],
    ...CONNECTIONS.flatMap((connections) => namesAt(connections).map((name) => rowOf(name, connections))),
  ]);
  const [{ flush }] = await stand.sql('SELECT @@innodb_flush_log_at_trx_commit AS flush');
  for (const name of ['gearmand', 'scheduler']) {
    const { table } = servers[name];
    const [{ count: stored }] = await stand.sql(`SELECT COUNT(*) AS count FROM ${table}`);
    const answered = sum(results.filter((it) => it.table === table).map(({ count }) => count));
    judge(`${name} has stored, with a flush at each commit, all that it answered`, flush === 1 && stored === answered);
  }
  judge('at 64 connections, at least 2 times the acceptances of gearmand', median(ratiosOf('scheduler', 64)) >= 2);
});
