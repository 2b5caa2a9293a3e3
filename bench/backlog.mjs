// Whether a small tenant's build takes the next free slot while another tenant has a huge backlog.
import { delay, waitFor } from '../rig/wait.mjs';
import { inParallel, inSeconds, judge, machine, printTable, quantile, sum } from './lib/figures.mjs';
import { choices, readInputs, sized } from './lib/inputs.mjs';
import { withWorkload } from './lib/workload.mjs';

const EXECUTORS = sized([4, 4, 3, 3], [2]);
const BIG_MS = sized(6000, 1500);
const SMALL_MS = 200;
const SPREAD = 0.5;
const CALLERS = 64;
/** A controller is polled this often while builds wait for it, so ends that are closer may be seen in either order. */
const POLL_MS = 250;
const QUESTIONS = 5;

const { seed, waiting, trials } = readInputs({ waiting: [100_000, 50], trials: [20, 1] });
const random = choices(seed, 'backlog');
const slots = sum(EXECUTORS);
const [big, small] = ['big', 'small'].map((tenant) => ({ name: `${tenant}-job`, tenant }));

async function fill(workload) {
  // The extra builds are those that run before the trials end.
  const total = waiting + slots * (trials + 10);
  const accepted = [];
  await workload.api('POST', '/queue/pause', {});
  await inParallel(total, CALLERS, async () =>
    accepted.push(await workload.submit({ job: big, ms: random.around(BIG_MS, SPREAD) })),
  );
  await workload.api('POST', '/queue/resume', {});
  return accepted;
}

async function trial(workload) {
  await delay(random.between(500, 1500));
  const [{ acceptedAt, execution }] = await workload.finish([await workload.submit({ job: small, ms: SMALL_MS })]);
  const handovers = workload.handovers();
  const own = handovers.find(({ parameters }) => parameters.REF === execution.parameters.REF);
  const between = handovers.filter(({ startedAt }) => startedAt > acceptedAt && startedAt < own.startedAt);
  const freedLater = between.filter(({ freedAt }) => freedAt > acceptedAt);
  return {
    waitMs: own.startedAt - acceptedAt,
    between: between.length,
    freedLater: freedLater.length,
    passedOver: freedLater.filter(({ freedAt }) => freedAt < own.freedAt - POLL_MS).length,
  };
}

async function ask(workload, queued, share) {
  const ahead = Math.floor((queued.length - 1) * share);
  const times = [];
  let estimate;
  while (times.length < QUESTIONS) {
    const start = performance.now();
    ({ estimate } = await workload.api('GET', `/builds/${queued[ahead].id}/why`, undefined, big.tenant));
    times.push(performance.now() - start);
  }
  const said = estimate?.inSeconds ?? null;
  const workAheadMs = sum(queued.slice(0, ahead).map(({ ms }) => ms));
  const answers = [quantile(times, 0.5), Math.max(...times)].map((ms) => `${ms.toFixed(0)} ms`);
  return [ahead, ...answers, said === null ? 'none' : `${said} s`, inSeconds(workAheadMs / slots, 0)];
}

const controllers = EXECUTORS.map((executors) => ({ executors }));
await withWorkload({ controllers, tenants: { big: {}, small: {} }, jobs: [big, small] }, async (workload) => {
  const start = performance.now();
  const accepted = await fill(workload);
  const fillMs = performance.now() - start;
  await waitFor('a build to end', () => workload.executions.some(({ finishedAt }) => finishedAt));
  const results = [];
  while (results.length < trials) results.push(await trial(workload));
  const queued = accepted.filter((build) => !workload.executionOf(build)).sort((a, b) => a.id - b.id);
  const answers = [];
  for (const share of [0.001, 0.01, 0.5, 1]) answers.push(await ask(workload, queued, share));

  const all = (field) => results.map((result) => result[field]);
  const row = (title, field) => [title, quantile(all(field), 0.5), Math.max(...all(field)), sum(all(field))];
  console.log(`${trials} builds of a small tenant on ${slots} simulated slots, seed ${seed}, ${machine}`);
  console.log(
    `The big tenant submitted ${accepted.length} in ${inSeconds(fillMs)}, and ${queued.length} still waited at the end.`,
  );
  printTable([
    ["from the small build's acceptance to its start", 'median', 'most', 'in all'],
    ['time', inSeconds(quantile(all('waitMs'), 0.5), 2), inSeconds(Math.max(...all('waitMs')), 2)],
    row("starts of the big tenant's builds", 'between'),
    row('  on a slot freed after the acceptance', 'freedLater'),
    row(`  and over ${POLL_MS} ms before the small build's slot`, 'passedOver'),
  ]);
  console.log(`GET /builds/{id}/why, asked ${QUESTIONS} times at each depth:`);
  printTable([['builds ahead', 'median', 'most', 'estimate', 'work ahead per slot'], ...answers]);
  judge(
    `the small tenant's build takes the next free slot, with ${waiting} waiting`,
    sum(all('passedOver')) === 0 && queued.length >= waiting,
  );
});
