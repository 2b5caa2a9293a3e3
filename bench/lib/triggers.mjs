// How long a trigger takes to reach a controller, directly and through the scheduler.
import { delay } from '../../chaos/wait.mjs';
import { column, median, quantile, repeat, spread } from '../figures.mjs';
import { saveJobs, submit } from './work.mjs';

const REST_MS = 50;

/**
 * Each run is `rounds` alternating rounds, after one run to warm up. The controller has a way to `trigger()` it directly,
 * to wait until it is `idle()`, and calls `onRequest` with the path of each request that reaches it.
 */
export async function timeTriggers(stand, controller, { runs, rounds }) {
  await saveJobs(stand, 1);
  const timed = async (send) => {
    await controller.idle();
    await delay(REST_MS);
    const arrived = new Promise((resolve) => {
      controller.onRequest = ({ path }) => path.endsWith('/buildWithParameters') && resolve(performance.now());
    });
    const start = performance.now();
    const [end, answer] = await Promise.all([arrived, send()]);
    return { ms: end - start, answer };
  };
  const round = async () => {
    const direct = await timed(() => controller.trigger());
    const scheduled = await timed(() => submit(stand, 0, 0));
    await stand.api('GET', `/builds/${scheduled.answer.id}?wait=30`);
    return { direct: direct.ms, scheduled: scheduled.ms };
  };
  const all = (await repeat(runs + 1, () => repeat(rounds, round))).slice(1);
  const [direct, scheduled] = ['direct', 'scheduled'].map((way) => all.map((run) => median(column(run, way))));
  const added = scheduled.map((ms, run) => ms - direct[run]);
  const p99 = quantile(column(all.flat(), 'scheduled'), 0.99).toFixed(1);
  return { addedMs: median(added), cells: [...[direct, scheduled, added].map((times) => spread(times, 1)), p99] };
}

export const TRIGGER_HEADINGS = ['direct, ms', 'scheduled, ms', 'added, ms', 'scheduled p99, ms'];
