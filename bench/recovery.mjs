// How soon builds start again after a fault, with two instances at default settings and simulated controllers.
import { Callers } from '../chaos/load/callers.mjs';
import { JOBS } from '../chaos/load/jobs.mjs';
import { Cluster } from '../rig/cluster.mjs';
import { distAt } from '../rig/options.mjs';
import { delay, waitFor } from '../rig/wait.mjs';
import { inSeconds, judge, machine, median, printTable, repeat } from './lib/figures.mjs';
import { readInputs, sized, someOf } from './lib/inputs.mjs';

/** At full size, the default of JSCHED_DOWN_AFTER_MS. */
const DOWN_AFTER_MS = sized(15_000, 2000);
const OUTAGE_MS = sized(5000, 0);

/** So that a fault falls anywhere between two polls, or two renewals of the lease. */
const anyMoment = () => delay(sized(1000 + Math.random() * 1000, 0));

async function addController(cluster, name) {
  const controller = await cluster.addController({ name, executors: 8 });
  await waitFor(`${name} to be up`, () => cluster.allUp());
  return controller;
}

/** From the fault to the start of the build's second execution. Each victim is new, as one that flaps is kept out. */
const rerunAfter =
  (strike) =>
  async ({ cluster, callers, spare }) => {
    const victim = await addController(cluster, `victim-${cluster.controllers.length}`);
    await cluster.retrying('POST', '/controllers/spare/drain');
    const ref = callers.newRef();
    const id = await callers.submit({ ref, job: 'compile', seconds: 600 });
    await waitFor('the build to start', () => victim.executionOf(ref));
    await cluster.retrying('POST', '/controllers/spare/resume');
    await anyMoment();
    const struckAt = Date.now();
    await strike(victim);
    const { startedAt } = await waitFor('the rerun', () => spare.executionOf(ref));
    await callers.cancel(id);
    await victim.kill();
    await cluster.retrying('DELETE', `/controllers/${victim.name}`);
    return startedAt - struckAt;
  };

/** Sends a build to `instance` every 100 ms, and returns when the first of them started. */
async function firstStart({ callers, spare }, instance) {
  const prober = new Callers([instance], null);
  const sent = new Map();
  const starts = () => [...sent.keys()].flatMap((ref) => spare.executionOf(ref)?.startedAt ?? []);
  const probe = () => {
    const ref = callers.newRef();
    sent.set(ref, prober.submit({ ref, job: 'compile', seconds: 0 }));
    return starts().length > 0;
  };
  await waitFor('a build to start', probe, 100);
  await Promise.all(sent.values());
  return Math.min(...starts());
}

/** From the signal to the start of a build that was sent to the other instance after it. */
const placementAfter = (signal) => async (bench) => {
  const { cluster } = bench;
  const leader = await cluster.findLeader();
  const other = cluster.instances.find((instance) => instance !== leader);
  await anyMoment();
  const struckAt = Date.now();
  if (signal === 'SIGSTOP') leader.process.kill(signal);
  else void leader.process.end(signal);
  // A leader that is asked to stop might place one more build, which would hide the handover.
  if (signal === 'SIGTERM') await waitFor('a successor', async () => (await other.readiness())?.leader, 20);
  const startedAt = await firstStart(bench, other);
  if (signal === 'SIGSTOP') leader.process.kill('SIGCONT');
  else await leader.process.exited.then(() => leader.start());
  return startedAt - struckAt;
};

/** From the moment when the store answers again to the start of a build that was sent then. */
const dispatchAfter = (name) => async (bench) => {
  const store = bench.cluster[name];
  await store.process.end('SIGKILL');
  await delay(OUTAGE_MS);
  await anyMoment();
  await store.start();
  const backAt = Date.now();
  return (await firstStart(bench, bench.cluster.instances[0])) - backAt;
};

const CASES = {
  'controller-kill': ['Rerun after kill -9 of a controller', 5000, rerunAfter((victim) => victim.kill())],
  'controller-silence': [
    'Rerun after a controller falls silent',
    DOWN_AFTER_MS + 2000,
    rerunAfter((victim) => victim.order('setFaults', { silent: true })),
  ],
  'leader-kill': ['Placement after kill -9 of the leader', 5000, placementAfter('SIGKILL')],
  'leader-term': ['Placement after SIGTERM to the leader', 1000, placementAfter('SIGTERM')],
  'leader-stop': ['Placement after SIGSTOP to the leader', 7000, placementAfter('SIGSTOP')],
  redis: ['Dispatch after Redis returns', null, dispatchAfter('redis')],
  mysql: ['Dispatch after MySQL returns', null, dispatchAfter('database')],
};

const { runs, cases, dist } = readInputs({ runs: [5, 1] }, { cases: 'A,B', dist: 'FOLDER' });
// A tiny run takes one case of each kind.
const chosen = someOf(CASES, 'cases', cases ?? sized(undefined, 'controller-kill,leader-stop,redis'));
const options = {
  dist: distAt(dist),
  instances: 2,
  env: sized({}, { JSCHED_DOWN_AFTER_MS: DOWN_AFTER_MS }),
  databaseFlags: ['--innodb-flush-log-at-trx-commit=2'],
  mayLogErrors: true,
};

await Cluster.run(options, async (cluster) => {
  await cluster.retrying('PUT', '/jobs/compile', { configXml: JOBS.compile.configXml });
  const spare = await addController(cluster, 'spare');
  const bench = { cluster, spare, callers: new Callers(cluster.instances, null) };
  const quiet = async () =>
    (await Promise.all(cluster.instances.map((instance) => instance.readiness()))).every((it) => it?.redis === 'up') &&
    (await cluster.idle());

  const results = [];
  for (const [title, targetMs, measure] of chosen.map((name) => CASES[name])) {
    const samples = await repeat(runs, () => waitFor('the scheduler to be idle', quiet).then(() => measure(bench)));
    results.push({ title, targetMs, times: [Math.min(...samples), median(samples), Math.max(...samples)] });
  }
  console.log(`${runs} samples each, on ${machine}`);
  printTable([
    ['', 'least', 'median', 'most'],
    ...results.map(({ title, times }) => [title, ...times.map((ms) => inSeconds(ms, 2))]),
  ]);
  for (const { title, targetMs, times } of results)
    if (targetMs !== null) judge(`${title} takes at most ${inSeconds(targetMs, 0)}`, times.at(-1) <= targetMs);
});
