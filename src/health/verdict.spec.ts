import { nextPollAt, pollIntervalMs, shouldSuspendReruns, silenceAfterMiss, verdictOn } from './verdict';

describe('the verdict', () => {
  // Each letter is a poll, one second after the last: refused, starting, or another miss.
  it.each([
    ['o', 1000, 'suspect'],
    ['rrr', 2999, 'suspect'],
    ['rrr', 3000, 'down'],
    ['rro', 5000, 'suspect'],
    ['oooor', 6000, 'suspect'],
    ['rss', 3000, 'down'],
    ['ross', 5000, 'down'],
    ['sssss', 5000, 'suspect'],
    ['oo', 15_000, 'down'],
  ])('after the misses %s, at %i ms: %s', (misses, now, expected) => {
    const MISSES = { r: 'refused', s: 'starting', o: 'other' } as const;
    let silence = null;
    for (const [at, miss] of [...misses].entries())
      silence = silenceAfterMiss(silence, at * 1000, MISSES[miss], 'cause');
    expect(verdictOn(silence, now, 15_000, -Infinity)).toBe(expected);
  });

  it.each([
    ['other', 15_000, 15_000, 'down'],
    ['other', 14_900, 15_000, 'suspect'],
    ['other', 14_900, 29_899, 'suspect'],
    ['other', 14_900, 29_900, 'down'],
    ['refused', 14_900, 15_000, 'down'],
  ] as const)('after the miss "%s", with the fleet last silent at %i ms, at %i ms: %s', (miss, brakedAt, now, state) =>
    expect(verdictOn(silenceAfterMiss(null, 0, miss, 'cause'), now, 15_000, brakedAt)).toBe(state),
  );

  const silent = silenceAfterMiss(null, 0, 'other', '');
  const KINDS = {
    u: { state: 'up', braked: false, silence: null },
    s: { state: 'suspect', braked: false, silence: silent },
    r: { state: 'suspect', braked: false, silence: silenceAfterMiss(null, 0, 'refused', '') },
    d: { state: 'down', braked: false, silence: silent },
    n: { state: 'suspect', braked: false, silence: silenceAfterMiss(null, 60_000, 'other', '') },
    b: { state: 'down', braked: true, silence: null },
  };

  it.each([
    ['ss', false],
    ['sss', true],
    ['sssuu', true],
    ['sssuuu', false],
    ['rrru', false],
    ['ddds', false],
    ['sssudddd', true],
    ['bbsu', true],
  ])('brakes for the fleet %s: %s', (fleet, expected) =>
    expect(shouldSuspendReruns(fleet.split('').map((kind) => KINDS[kind]))).toBe(expected),
  );

  it.each([
    ['sssnu', false],
    ['snnnu', true],
  ])('brakes for those in %s that fell silent a minute later: %s', (fleet, expected) =>
    expect(
      shouldSuspendReruns(
        fleet.split('').map((kind) => KINDS[kind]),
        45_000,
      ),
    ).toBe(expected),
  );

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
    [1020, 5000, 6000],
    [1999, 5000, 6000],
    [1999, 1000, 2999],
    [-Infinity, 5000, -Infinity],
  ])('after a poll at %d, and at one in %i ms, polls at %d', (lastAt, intervalMs, at) =>
    expect(nextPollAt(lastAt, intervalMs)).toBe(at),
  );
});
