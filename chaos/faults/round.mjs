import { randomStream } from '../../rig/random.mjs';
import { delay } from '../../rig/wait.mjs';
import { CONTROLLER_FAULTS, FLEET_FAULTS } from './controller-faults.mjs';
import { CORE_FAULTS, SIDE_FAULTS } from './platform-faults.mjs';

export const FAULTS = { ...CONTROLLER_FAULTS, ...FLEET_FAULTS, ...CORE_FAULTS, ...SIDE_FAULTS };

const TRIES = 3;

const secondsOf = (kinds) => kinds.reduce((sum, kind) => sum + FAULTS[kind].seconds, 0);

/** Deals the kinds, longest first, into hands that take about equally long. */
function deal(kinds, count) {
  const hands = Array.from({ length: count }, () => []);
  for (const kind of kinds.toSorted((a, b) => FAULTS[b].seconds - FAULTS[a].seconds))
    hands.toSorted((a, b) => secondsOf(a) - secondsOf(b))[0].push(kind);
  return hands;
}

/**
 * Strikes once with each kind of fault in about `seconds`, in an order that the seed decides. Faults on different
 * tracks overlap: `controllerTracks` for the controllers, one for the leader and MySQL, and one for the rest.
 */
export async function playRound(stage, { seed, round, seconds, controllerTracks, kinds }) {
  const { cluster, faultLog } = stage;
  const random = randomStream(seed, `round ${round}`);
  const among = (faults) => random.shuffled(Object.keys(faults).filter((kind) => kinds.includes(kind)));

  async function track(hand, trackSeconds, victims = []) {
    const restMs = Math.max(500, ((trackSeconds - secondsOf(hand)) * 1000) / hand.length);
    for (const [index, kind] of hand.entries()) {
      const own = randomStream(seed, `round ${round} ${kind}`);
      const scene = { ...stage, random: own, during: (...spell) => faultLog.during(kind, ...spell) };
      const restsFirst = own.between(0, restMs);
      await delay(restsFirst);
      for (let tries = 0; tries < TRIES; tries++) {
        if ((await FAULTS[kind].run(scene, victims[(index + tries) % victims.length])) === false) continue;
        faultLog.struck.push(kind);
        break;
      }
      await delay(restMs - restsFirst);
    }
  }

  const controllers = random.shuffled(cluster.controllers);
  const hands = deal(among(CONTROLLER_FAULTS), controllerTracks).map((hand) => random.shuffled(hand));
  const [fleet, core, side] = [FLEET_FAULTS, CORE_FAULTS, SIDE_FAULTS].map(among);
  async function onControllers() {
    await track(fleet, 0);
    // Waiting for builds to strike at takes its share of the time.
    const left = (seconds - secondsOf(fleet)) * 0.7;
    // The hand with a fault that needs the hook gets a controller that has it.
    const needy = hands.findIndex((hand) => hand.some((kind) => FAULTS[kind].needsHook));
    const shift = controllers.findIndex(({ loadHook }) => loadHook) + controllerTracks - needy;
    const victimsOf = (number) => controllers.filter((_, index) => (number + shift - index) % controllerTracks === 0);
    await Promise.all(hands.map((hand, number) => track(hand, left, victimsOf(number))));
  }
  await Promise.all([onControllers(), track(core, seconds), track(side, seconds)]);
}
