import { Cluster } from '../rig/cluster.mjs';
import { randomStream } from '../rig/random.mjs';
import { delay, waitFor } from '../rig/wait.mjs';
import { FaultLog } from './faults/fault-log.mjs';
import { playRound } from './faults/round.mjs';
import { Hostile, silentNameServer } from './hostile/hostile.mjs';
import { INPUTS } from './hostile/inputs.mjs';
import { Callers } from './load/callers.mjs';
import { CHILD, JOBS, LOSS_TIMEOUT, POLICIES } from './load/jobs.mjs';
import { drawRequest } from './load/mix.mjs';
import { WebhookLog } from './load/webhook-log.mjs';

/** Shorter than the defaults, so that many faults fit in a run. */
const SETTINGS = { downAfterMs: 6000, triggerGraceMs: 14_000, keepOutMs: 2000 };
const ENVIRONMENT = {
  JSCHED_DOWN_AFTER_MS: SETTINGS.downAfterMs,
  JSCHED_TRIGGER_GRACE_MS: SETTINGS.triggerGraceMs,
  JSCHED_KEEP_OUT_MS: SETTINGS.keepOutMs,
  JSCHED_WEBHOOK_RETRY_MS: 200,
  JSCHED_QUEUE_THRESHOLD: 50,
};
const LABELS = [['docker'], ['docker', 'arm'], [], ['docker'], ['arm'], ['docker', 'arm']];
const CLOSING_SECONDS = 11;
/** After the last fault, the run ends when nothing has ended for this long. It outlasts every wait of the scheduler's. */
const QUIET_MS = (LOSS_TIMEOUT + 15) * 1000;

/** A commit reaches the kernel before its answer, which is enough to survive kill -9. */
const DATABASE_FLAGS = ['--innodb-flush-log-at-trx-commit=2', '--innodb-print-all-deadlocks'];

const preload = (name) => ['--import', new URL(`preload/${name}.mjs`, import.meta.url).href];

async function setUp(sandbox, { dist, broken, instances, executors }) {
  const names = await silentNameServer();
  const cluster = await new Cluster(sandbox, {
    dist,
    instances,
    env: { ...ENVIRONMENT, ...names.env, CHAOS_BREAK: broken },
    nodeFlags: [...preload('clock'), ...names.nodeFlags, ...(broken ? preload('break') : [])],
    ipc: true,
    databaseFlags: DATABASE_FLAGS,
    relayed: true,
    sentinel: true,
  }).start();
  // Jenkins replays queue.xml only where the hook is not loaded. Locks and parents run only where it is.
  const optionsOf = (labels, index) => ({ name: `c${index + 1}`, executors, labels, loadHook: index % 3 === 1 });
  await Promise.all(LABELS.map((labels, index) => cluster.addController(optionsOf(labels, index))));
  cluster.controllers.sort((a, b) => a.name.localeCompare(b.name));
  for (const [name, job] of Object.entries(JOBS))
    await cluster.retrying('PUT', `/jobs/${encodeURIComponent(name)}`, job);
  await waitFor('the controllers to be up', () => cluster.allUp());
  const receiver = new WebhookLog();
  await receiver.start();
  await cluster.retrying('PUT', '/webhooks/children', { url: receiver.url, jobs: [CHILD] });
  const hostile = await Hostile.start(cluster);
  return { cluster, receiver, hostile, callers: new Callers(cluster.instances, receiver.url) };
}

/** Spreads `count` builds over a round. If the round takes longer than planned they thin out, and never run out. */
async function submitDuring(round, { callers, afterwards }, random, count, seconds) {
  let over = false;
  void round.then(() => (over = true));
  const plannedEnd = performance.now() + seconds * 1000;
  let dueAt = performance.now();
  for (let left = count; left > 0; left--) {
    afterwards(callers.play(drawRequest(random)));
    dueAt += over ? 2 : Math.max(plannedEnd - dueAt, 8000) / left;
    if (dueAt > performance.now()) await delay(dueAt - performance.now());
  }
}

/** Plays one hostile input after another, in a seeded order, until `isOver`. */
async function playHostile(hostile, random, scales, isOver) {
  const names = Object.keys(INPUTS).filter((name) => !INPUTS[name].ofMachine);
  const played = [];
  for (let left = []; !isOver(); await delay(100)) {
    if (left.length === 0) left = random.shuffled(names);
    played.push(await hostile.play(left.pop(), random.pick(scales)));
  }
  return { played, leftOpen: await hostile.withdraw() };
}

/** When all that asked for a lock have ended, asks for each lock once more, and returns true. None may be left over. */
function probeLocks({ callers, receiver, afterwards }) {
  const locking = callers.submissions.filter(({ lock }) => lock);
  const ids = locking.flatMap(({ tries }) => tries.flatMap(({ id }) => id ?? []));
  if (callers.busy > 0 || !ids.every((id) => receiver.ended.has(id))) return false;
  for (const lock of new Set(locking.map((it) => it.lock)))
    afterwards(callers.play({ job: 'team/migrate', lock, seconds: 0, readAfterMs: null, cancelAfterMs: null }));
  return true;
}

async function drain(stage) {
  const { cluster, callers, receiver } = stage;
  let probed = false;
  const idle = async () =>
    (probed ||= probeLocks(stage)) &&
    callers.busy === 0 &&
    (await cluster.idle()) &&
    [...callers.accepted, ...receiver.heardOf].every((id) => receiver.ended.has(id)) &&
    !cluster.controllers.some(({ busy }) => busy);
  let progress = { ended: -1 };
  while (!(await idle())) {
    if (receiver.ended.size > progress.ended) progress = { ended: receiver.ended.size, at: performance.now() };
    else if (performance.now() - progress.at > QUIET_MS) return;
    await delay(200);
  }
}

/** Plays one run, and returns its records for the checker. */
export async function playScenario(sandbox, options, say) {
  const { seed, builds, rounds, roundSeconds: seconds, controllerTracks, kinds } = options;
  const faultLog = new FaultLog();
  const afterwards = (work) => void work.catch(sandbox.fail);
  const stage = { ...(await setUp(sandbox, options)), ...SETTINGS, faultLog, afterwards };
  const { cluster, callers, receiver } = stage;
  const startedAt = Date.now();
  const mix = randomStream(seed, 'builds');
  let roundsOver = false;
  const hostility = playHostile(stage.hostile, randomStream(seed, 'hostile'), options.hostileScales, () => roundsOver);
  for (let round = 1; round <= rounds; round++) {
    const count = Math.floor((builds * round) / rounds) - Math.floor((builds * (round - 1)) / rounds);
    const faults = playRound(stage, { seed, round, seconds, controllerTracks, kinds });
    await Promise.all([faults, submitDuring(faults, stage, mix, count, seconds)]);
    say(
      `round ${round} of ${rounds}: ${faultLog.struck.length} faults, ` +
        `${callers.accepted.size} builds accepted, ${receiver.ended.size} ended`,
    );
  }
  roundsOver = true;
  // Every slot must be back in service with no one's help. Only builds this long show one that has leaked.
  const closing = { job: 'compile', seconds: CLOSING_SECONDS, readAfterMs: null, cancelAfterMs: null };
  for (const { name, executors } of cluster.controllers)
    for (let slot = 0; slot < executors; slot++) afterwards(callers.play({ ...closing, label: name }));
  const [hostile] = await Promise.all([hostility, drain(stage)]);

  const { submissions, cancels, answers } = callers;
  return {
    startedAt,
    endedAt: Date.now(),
    settings: SETTINGS,
    jobs: POLICIES,
    submissions,
    cancels,
    answers,
    controllers: Object.fromEntries(cluster.controllers.map((controller) => [controller.name, controller.records()])),
    webhooks: receiver.log,
    spells: faultLog.spells,
    struck: faultLog.struck,
    hostile,
  };
}
