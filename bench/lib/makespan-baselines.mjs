// What a burst of `{job, ms}` would take without the scheduler. `slots` lists each controller's executors.
import { sum } from './figures.mjs';

const workOf = (builds) => sum(builds.map(({ ms }) => ms));

/** No schedule beats the longest build, or the work that is confined to a set of controllers over that set's slots. */
export function lowerBound(builds, slots) {
  let bound = Math.max(...builds.map(({ ms }) => ms));
  for (let set = 1; set < 2 ** slots.length; set++) {
    const inSet = (controller) => (set >> controller) & 1;
    const confined = builds.filter(({ job }) => job.fits.every(inSet));
    bound = Math.max(bound, workOf(confined) / sum(slots.filter((_, controller) => inSet(controller))));
  }
  return bound;
}

/** A slot that is free takes the first waiting build that fits. After each build it stands empty for `gapMs`. */
export function firstFree(builds, slots, gapMs, fitsOf = (job) => job.fits) {
  const waiting = [...builds];
  const open = slots.flatMap((count, controller) => Array.from({ length: count }, () => ({ controller, freeAt: 0 })));
  let end = 0;
  while (waiting.length > 0) {
    const [slot] = open.sort((a, b) => a.freeAt - b.freeAt || a.controller - b.controller);
    const place = waiting.findIndex(({ job }) => fitsOf(job).includes(slot.controller));
    slot.freeAt += place < 0 ? Infinity : gapMs + waiting.splice(place, 1)[0].ms;
    if (place >= 0) end = Math.max(end, slot.freeAt);
  }
  return end;
}

/** Moves and swaps jobs for as long as that evens out the work per slot. */
function balance(work, slots) {
  const jobs = [...work.keys()];
  const unevenness = (homes) =>
    sum(slots.map((count, it) => sum(jobs.map((job) => (homes.get(job) === it ? work.get(job) : 0))) ** 2 / count));
  const neighboursOf = (homes) =>
    jobs
      .flatMap((job) => [
        ...job.fits.map((controller) => [[job, controller]]),
        ...jobs.map((other) => [job, other].map((it, index) => [it, homes.get(index ? job : other)])),
      ])
      .filter((changes) => changes.every(([job, controller]) => job.fits.includes(controller)))
      .map((changes) => new Map([...homes, ...changes]));
  let best = { homes: new Map(jobs.map((job) => [job, job.fits[0]])), cost: Infinity };
  for (;;) {
    const [next] = neighboursOf(best.homes)
      .map((homes) => ({ homes, cost: unevenness(homes) }))
      .sort((a, b) => a.cost - b.cost);
    if (next.cost >= best.cost) return best.homes;
    best = next;
  }
}

/** Each job lives on one controller, chosen by an admin who knows exactly how much work each job will bring. */
export function staticSplit(builds, slots, gapMs) {
  const work = new Map();
  for (const { job, ms } of builds) work.set(job, (work.get(job) ?? 0) + ms);
  const homes = balance(work, slots);
  return firstFree(builds, slots, gapMs, (job) => [homes.get(job)]);
}
