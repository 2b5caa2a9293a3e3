import { ANY_NUMBER, neverStarted } from './never-started';

it.each<[string, number | null, number | null, Record<number, string>, boolean]>([
  ['no number was given out since', 5, 5, {}, true],
  ['other runs have the numbers since', 5, 7, { 5: 'other', 6: null }, true],
  ['its own run has one', 5, 7, { 5: 'other', 6: 'ours' }, false],
  ['a crash erased a run', 5, 7, { 6: 'other' }, false],
  ['the job is gone', 5, null, {}, false],
  ['the job was made anew', 5, 1, {}, false],
  ['it was never seen waiting', null, 1, {}, false],
])('whether a dropped item provably never ran, if %s', async (_, earliestNumber, next, markers, expected) => {
  const client = {
    jobs: { nextBuildNumber: async () => next },
    executions: { get: async ({ number }) => (number in markers ? { marker: markers[number] } : null) },
  };
  const attempt = { job: 'app', marker: 'ours', earliestNumber, executionNumber: null };
  expect(await neverStarted(client as never, attempt as never)).toBe(expected);
});

it.each([true, false])("goes by the hook's ticket alone for a run that the hook numbers: %s", async (isUnused) => {
  const client = { hook: { call: async (_: string, { marker }) => ({ isUnused: isUnused && marker === 'ours' }) } };
  const attempt = { job: 'app', marker: 'ours', earliestNumber: ANY_NUMBER, executionNumber: null };
  expect(await neverStarted(client as never, attempt as never)).toBe(isUnused);
});
