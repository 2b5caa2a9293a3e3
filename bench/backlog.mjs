// Whether a small tenant's build takes the next free slot while another tenant has a huge backlog.
import { setTimeout as delay } from 'node:timers/promises';
import { inSeconds, judge, printTable, quantile, sum } from './figures.mjs';
import { choices, readNumbers } from './inputs.mjs';
import { withRig } from './rig.mjs';
import { machine } from './scheduler.mjs';

const EXECUTORS = [4, 4, 3, 3];
const BIG_MS = 6000;
const SMALL_MS = 200;
const SPREAD = 0.5;
const CALLERS = 64;
/** A controller is polled this often while builds wait for it, so ends that are closer may be seen in either order. */
const POLL_MS = 250;
const QUESTIONS = 5;

const { seed, waiting, trials } = readNumbers({ waiting: 100_000, trials: 20 });
const random = choices(seed, 'backlog');
const slots = sum(EXECUTORS);
const [big, small] = ['big', 'small'].map((tenant) => ({ name: `${tenant}-job`, tenant }));

async function fill(rig) {
  // The extra builds are those that run before the trials end.
  const total = waiting + slots * (trials + 10);
  const accepted = [];
  let sent = 0;
  const caller = async () => {
    while (sent++ < total) accepted.push(await rig.submit({ job: big, ms: random.around(BIG_MS, SPREAD) }));
  };
  await rig.api('POST', '/queue/pause', {});
  await Promise.all(Array.from({ length: CALLERS }, caller));
  await rig.api('POST', '/queue/resume', {});
  return accepted;
}

async function trial(rig) {
  await delay(random.between(500, 1500));
  const [{ acceptedAt, execution }] = await rig.finish([await rig.submit({ job: small, ms: SMALL_MS })]);
  const handovers = rig.handovers();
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

async function ask(rig, queued, share) {
  const ahead = Math.floor((queued.length - 1) * share);
  const times = [];
  let estimate;
  while (times.length < QUESTIONS) {
    const start = performance.now();
    ({ estimate } = await rig.api('GET', `/builds/${queued[ahead].id}/why`, undefined, big.tenant));
    times.push(performance.now() - start);
  }
  const said = estimate?.inSeconds ?? null;
  const workAheadMs = sum(queued.slice(0, ahead).map(({ ms }) => ms));
  const answers = [quantile(times, 0.5), Math.max(...times)].map((ms) => `${ms.toFixed(0)} ms`);
  return [ahead, ...answers, said === null ? 'none' : `${said} s`, inSeconds(workAheadMs / slots, 0)];
}

const controllers = EXECUTORS.map((executors) => ({ executors }));
await withRig({ controllers, tenants: { big: {}, small: {} }, jobs: [big, small] }, async (rig) => {
  const start = performance.now();
  const accepted = await fill(rig);
  const fillMs = performance.now() - start;
  await rig.finish(accepted.slice(0, 1));
  const results = [];
  while (results.length < trials) results.push(await trial(rig));
  const queued = accepted.filter((build) => !rig.executionOf(build)).sort((a, b) => a.id - b.id);
  const answers = [];
  for (const share of [0.001, 0.01, 0.5, 1]) answers.push(await ask(rig, queued, share));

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
