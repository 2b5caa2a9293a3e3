import { whyNoLongerDue } from './post-build-condition';

it.each([
  ['succeeded', 1, ['SUCCESS'], 'it starts'],
  ['failed', 1, ['SUCCESS', 'UNSTABLE'], 'ended as failed'],
  ['lost', 1, ['SUCCESS'], 'ended as lost'],
  ['error', 1, ['FAILURE', 'ABORTED'], 'it starts'],
  ['queued', 1, ['SUCCESS'], 'run again'],
  ['succeeded', 2, ['SUCCESS'], 'run again'],
] as const)(
  "a post-build trigger's child, with its parent %s in attempt %i, for %j",
  (status, attempt, results, why) => {
    const after = { id: 7, jobId: 1, attempt: 1, results: [...results] };
    expect(whyNoLongerDue(after, { status, attempt }) ?? 'it starts').toContain(why);
  },
);
