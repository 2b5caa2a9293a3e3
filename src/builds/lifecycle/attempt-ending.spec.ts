import { type AttemptEnding, nextStatusAfter, endingOfEvicted } from './attempt-ending';

const reason = 'why';

it.each<[AttemptEnding, string, string]>([
  [{ kind: 'result', result: 'succeeded' }, 'succeeded', 'succeeded'],
  [{ kind: 'result', result: 'aborted' }, 'moved', 'queued'],
  [{ kind: 'result', result: 'failed' }, 'moved', 'queued'],
  [{ kind: 'result', result: 'unstable' }, 'unstable', 'unstable'],
  [{ kind: 'cancelled', reason }, 'moved', 'queued'],
  [{ kind: 'lost', reason }, 'moved', 'queued'],
  [{ kind: 'withdrawn', reason }, 'withdrawn', 'queued'],
  [{ kind: 'unqueued', reason }, 'withdrawn', 'queued'],
  [{ kind: 'refused', reason, last: true }, 'refused', 'error'],
])('%j leaves an attempt that is being moved %s and its build %s, whatever it lost before', (ending, attempt, build) =>
  expect(nextStatusAfter(endingOfEvicted(ending, 'one'), { onLoss: 'rerun', stopReason: null }, 2)).toMatchObject({
    attempt,
    build,
  }),
);
