// The hostile tenant excuses nothing in the other rules. These are its own: it gets no 500, and can cancel all that it began.
import { violation } from './rules.mjs';

export function* checkHostile({ hostile }) {
  for (const { name, got, statuses } of hostile.played)
    if (statuses.includes(500)) yield violation('hostile-500', `the input ${name}`, `it got a 500, and then "${got}"`);
  if (hostile.leftOpen !== 0)
    yield violation('hostile-stuck', 'the hostile tenant', `${hostile.leftOpen} of its builds could not be cancelled`);
}
