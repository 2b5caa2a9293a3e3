// Promise 6: a URL and a token are all that a controller needs. None has a hook installed, and nobody helps one back.
import { violation } from './rules.mjs';

export function* checkService({ controllers, executions, spells }) {
  for (const name of Object.keys(controllers)) {
    const healedAt = Math.max(0, ...spells.filter(({ target }) => target === name).map(({ to }) => to));
    const served = executions.some(
      ({ controller, startedAt, replay, endedBy }) =>
        controller === name && startedAt >= healedAt && !replay && endedBy === 'script',
    );
    if (!served) yield violation('controller-unused', name, 'it ran no build after its last fault');
  }
}
