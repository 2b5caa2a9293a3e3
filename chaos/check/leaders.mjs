// Promise 2 rests on there being one leader. A build's BUILD_URL shows the controller which instance triggered it.
import { seconds, violation } from './rules.mjs';

const LEASE_MS = 3000;

/**
 * An instance decides on a trigger between the attempt's creation and the trigger's arrival. If A decides, then B, then
 * A again, B's whole lease lies between, unless B gave it up. A trigger that a frozen leader sends late proves nothing.
 */
export function* checkLeaders({ builds, timeline }) {
  const decisions = builds
    .flatMap(({ attempts }) => attempts)
    .flatMap(({ from, triggers }) => triggers.map(({ sender, at }) => ({ sender, from, to: at })))
    // A controller that restarts between a build's URL and its trigger can't tell.
    .filter(({ sender }) => sender)
    .sort((a, b) => a.to - b.to);
  let toldUntil = -Infinity;
  for (const [index, first] of decisions.entries()) {
    if (first.to <= toldUntil) continue;
    let other;
    for (let next = index + 1; decisions[next]?.to < first.from + LEASE_MS; next++) {
      const decision = decisions[next];
      if (decision.sender !== first.sender) other ??= decision.from > first.to ? decision : undefined;
      else if (decision.from > other?.to && !timeline.touches(['handover'], null, first.from, decision.to)) {
        const detail = `it triggered before and after ${other.sender}, all within ${seconds(decision.to - first.from)}`;
        yield violation('two-leaders', `the instance at ${first.sender}`, detail);
        toldUntil = decision.to;
        break;
      }
    }
  }
}
