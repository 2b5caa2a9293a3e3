import { LOSS_TIMEOUT } from '../load/jobs.mjs';
import { delay, within } from '../../rig/wait.mjs';

const RERUN = ['compile', 'team/verify'];
const NEVER = ['publish', 'team/release'];
/** A build this long ends only by being stopped, so a stale execution of it can't go unnoticed. */
const ENDLESS = 120;
const STEP_TIMEOUT_MS = 12_000;
const LATE_MS = 10_000;

/** Submits a build that only `victim` can run. */
async function bait({ callers }, victim, job, seconds, ref = callers.newRef()) {
  const id = await callers.submit({ ref, job, seconds, label: victim.name });
  return { id, ref, started: () => within(STEP_TIMEOUT_MS, () => victim.executionOf(ref)) };
}

/** Whatever the mix has put there, a `rerun` and a `never` build are running when `strike` begins. */
async function underLoad(scene, victim, strike, endlessOf = scene.random.pick([RERUN, NEVER])) {
  const { random, callers } = scene;
  const [endless, brief] = await Promise.all([
    bait(scene, victim, random.pick(endlessOf), ENDLESS),
    bait(scene, victim, random.pick(endlessOf === RERUN ? NEVER : RERUN), 3),
  ]);
  await Promise.all([endless.started(), brief.started()]);
  await strike();
  scene.afterwards(delay(1500).then(() => callers.cancel(endless.id)));
}

const restart = ({ during }, victim, { deadMs = 0, stop = () => victim.kill(), effect = 'dead' } = {}) =>
  during(effect, [victim], async () => {
    await stop();
    await delay(deadMs);
    await victim.start();
  });

const misbehave = ({ during }, victims, faults, forMs, effect = 'unreachable') =>
  during(effect, victims, async () => {
    await Promise.all(victims.map((victim) => victim.order('setFaults', faults)));
    await delay(forMs);
    await Promise.all(victims.map((victim) => victim.order('setFaults', {})));
  });

const spoilTriggers = (trigger, count) => (scene, victim) =>
  scene.during('triggers', [victim], async () => {
    await victim.order('spoilTriggers', Array(count).fill(trigger));
    for (const jobs of [NEVER, RERUN]) await bait(scene, victim, scene.random.pick(jobs), 0);
    await within(STEP_TIMEOUT_MS, async () => (await victim.order('unspoiled')) === 0);
    const left = await victim.order('unspoiled');
    await victim.order('spoilTriggers', []);
    return left < count;
  });

const loaded = (strike, endlessOf) => (scene, victim) =>
  underLoad(scene, victim, () => strike(scene, victim), endlessOf);

/** `seconds` is about how long each takes. `run` returns false if it found nothing to strike. */
export const CONTROLLER_FAULTS = {
  'controller-killed': {
    seconds: 6,
    run: loaded((scene, victim) => restart(scene, victim, { deadMs: scene.random.between(3500, 6000) })),
  },
  'controller-gone': {
    seconds: LOSS_TIMEOUT + 6,
    run: loaded((scene, victim) => restart(scene, victim, { deadMs: (LOSS_TIMEOUT + 5) * 1000 }), NEVER),
  },
  'controller-silent': {
    seconds: 9,
    run: loaded((scene, victim) => misbehave(scene, [victim], { silent: true }, scene.downAfterMs + 2500), RERUN),
  },
  'controller-stalled': {
    seconds: 3,
    run: loaded(({ during, random }, victim) =>
      during('unreachable', [victim], async () => {
        victim.process.kill('SIGSTOP');
        await delay(random.between(1500, 3000));
        victim.process.kill('SIGCONT');
      }),
    ),
  },
  'bad-answers': {
    seconds: 3,
    run: loaded((scene, victim) => {
      const status = scene.random.pick([200, 502, 504]);
      return misbehave(scene, [victim], { status }, scene.random.between(1000, 2500));
    }),
  },
  'quick-restart': { seconds: 2, run: loaded(restart) },
  'clean-restart': {
    seconds: 2,
    run: loaded((scene, victim) => restart(scene, victim, { stop: () => victim.process.end('SIGTERM') })),
  },
  'older-backup': {
    seconds: 5,
    run: loaded(async (scene, victim) => {
      await victim.backUp();
      await delay(scene.random.between(2000, 4000));
      await restart(scene, victim, { effect: 'restored', stop: () => victim.kill().then(() => victim.restore()) });
    }),
  },
  'queue-replay': {
    seconds: 4,
    async run(scene, victim) {
      const { random, callers } = scene;
      const ref = callers.newRef();
      await victim.order('saveQueueFor', ref);
      const { id, started } = await bait(scene, victim, random.pick([...NEVER, ...NEVER, ...RERUN]), ENDLESS, ref);
      const struck = Boolean(await started());
      await delay(500);
      // The item comes back either for a build that has ended or for one that the crash interrupts.
      if (random.chance(0.5)) {
        await callers.cancel(id);
        await within(STEP_TIMEOUT_MS, () => !struck || victim.executionOf(ref).finishedAt);
      }
      await restart(scene, victim);
      scene.afterwards(delay(3000).then(() => callers.cancel(id)));
      return struck;
    },
  },
  flapping: {
    seconds: 16,
    async run(scene, victim) {
      for (let flap = 0; flap < 3; flap++) {
        await restart(scene, victim, { deadMs: 3300 });
        await delay(1300);
      }
    },
  },
  'killer-build': {
    seconds: 6,
    async run(scene, victim) {
      const ref = scene.callers.newRef();
      await victim.order('dieOf', ref);
      victim.process.mayExit = true;
      const { id } = await bait(scene, victim, scene.random.pick(RERUN), 1, ref);
      const dead = () => victim.process.signalCode !== null;
      let deaths = 0;
      while (
        deaths < 5 &&
        (await within(STEP_TIMEOUT_MS, () => dead() || scene.receiver.ended.has(id), 10)) &&
        dead()
      ) {
        deaths++;
        await restart(scene, victim, { stop: () => undefined });
        await victim.order('dieOf', ref);
        victim.process.mayExit = true;
      }
      await victim.order('dieOf', null);
      await delay(100);
      if (dead()) await restart(scene, victim, { stop: () => undefined });
      victim.process.mayExit = false;
      return deaths > 0;
    },
  },
  /** It falls silent under a lock's holder and a waiting parent. Both are given up, and run on there until it is back. */
  'holder-cut-off': {
    seconds: 10,
    needsHook: true,
    async run(scene, victim) {
      const { callers, cluster } = scene;
      if (!victim.loadHook) return false;
      const [ref, parent] = [callers.newRef(), callers.newRef()];
      const locking = { job: 'team/migrate', lock: `lock-of-${ref}` };
      const [holder] = await Promise.all([
        callers.submit({ ...locking, ref, seconds: ENDLESS, label: victim.name }),
        bait(scene, victim, 'team/ship', 3, parent),
      ]);
      const childRuns = () => cluster.controllers.some((each) => each.executionOf(`${parent}-child`));
      const struck = await within(STEP_TIMEOUT_MS, async () => childRuns() && (await victim.order('holds', ref)));
      if (!struck) return callers.cancel(holder).then(() => false);
      const other = cluster.controllers.find((each) => each.loadHook && each !== victim);
      await callers.submit({ ...locking, seconds: 0, label: other.name });
      await misbehave(scene, [victim], { silent: true }, scene.downAfterMs + 2500);
      scene.afterwards(delay(1500).then(() => callers.cancel(holder)));
      return true;
    },
  },
  'trigger-answer-lost': { seconds: 2, run: spoilTriggers('drop-answer', 5) },
  'trigger-late': { seconds: 2, run: spoilTriggers({ lateMs: LATE_MS }, 3) },
  'trigger-swallowed': { seconds: 2, run: spoilTriggers('proxy-error', 2) },
  'triggers-refused': { seconds: 3, run: spoilTriggers('refuse', 6) },
};

/** No other fault strikes a controller meanwhile. */
export const FLEET_FAULTS = {
  'fleet-silent': {
    seconds: 11,
    async run(scene) {
      const { cluster, random, downAfterMs } = scene;
      // The brake leaves out a controller that was down before.
      if (!(await within(STEP_TIMEOUT_MS, () => cluster.allUp(), 250))) return false;
      const victims = random.shuffled(cluster.controllers).slice(1);
      await underLoad(
        scene,
        victims[0],
        () => misbehave(scene, victims, { silent: true }, downAfterMs + 2500, 'braked'),
        RERUN,
      );
      return true;
    },
  },
};
