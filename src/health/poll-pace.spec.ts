import { isPollDue, pollIntervalMs } from './poll-pace';

describe('the pace of polls', () => {
  it.each([
    ['up', false, true, 5000],
    ['up', true, false, 1000],
    ['up', true, true, 250],
    ['suspect', false, false, 250],
    ['down', true, true, 1000],
  ] as const)('polls when %s, busy %s, wanted %s, every %i ms', (state, busy, wanted, ms) =>
    expect(pollIntervalMs({ state, busy, wanted: Number(wanted) })).toBe(ms),
  );

  it.each([
    ['up', 0, 1000],
    ['up', 599_999, 1000],
    ['up', 600_000, 250],
    ['suspect', 5000, 250],
  ] as const)('polls for a wanted slot when %s, %i ms after a push, every %i ms', (state, sincePushMs, ms) =>
    expect(pollIntervalMs({ state, busy: true, wanted: 1, sincePushMs })).toBe(ms),
  );

  it.each([
    [25, 250],
    [50, 500],
    [100, 1000],
    [5000, 1000],
  ])('polls each of %i wanted controllers every %i ms', (wanted, ms) =>
    expect(pollIntervalMs({ state: 'up', busy: true, wanted })).toBe(ms),
  );

  it.each([
    // An idle controller is polled in the last round before its 5 s are over, and a busy one in every round.
    [1002, 5000, 5010, 5000, false],
    [1002, 5000, 6000, 6000, true],
    [1999, 5000, 6000, 6000, false],
    [1999, 5000, 7000, 7000, true],
    [1900, 5000, 6000, 6000, true],
    [1002, 1000, 1999, 1000, false],
    [1002, 1000, 2000, 2000, true],
    [1700, 1000, 2000, 2000, true],
    // Without a round no regular poll falls due, but a fast one and the first one do.
    [1002, 1000, 9000, 1000, false],
    [1002, 250, 1251, 1000, false],
    [1002, 250, 1252, 1000, true],
    [-Infinity, 5000, 0, -Infinity, true],
  ])(
    'after a poll at %d, with one every %i ms, at %i, with the last round at %d, is due: %s',
    (lastAt, intervalMs, now, roundAt, due) => expect(isPollDue(lastAt, intervalMs, now, roundAt)).toBe(due),
  );
});
