import { shouldSuspendReruns, silenceAfterMiss, verdictOn } from './verdict';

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
  ] as const)(
    'after the miss "%s", with the fleet last silent at %i ms, at %i ms: %s',
    (miss, fleetSilentAt, now, state) =>
      expect(verdictOn(silenceAfterMiss(null, 0, miss, 'cause'), now, 15_000, fleetSilentAt)).toBe(state),
  );

  const silent = silenceAfterMiss(null, 0, 'other', '');
  const KINDS = {
    u: { state: 'up', rerunsSuspended: false, silence: null },
    s: { state: 'suspect', rerunsSuspended: false, silence: silent },
    r: { state: 'suspect', rerunsSuspended: false, silence: silenceAfterMiss(null, 0, 'refused', '') },
    d: { state: 'down', rerunsSuspended: false, silence: silent },
    n: { state: 'suspect', rerunsSuspended: false, silence: silenceAfterMiss(null, 60_000, 'other', '') },
    b: { state: 'down', rerunsSuspended: true, silence: null },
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
  ])('suspends reruns for the fleet %s: %s', (fleet, expected) =>
    expect(shouldSuspendReruns(fleet.split('').map((kind) => KINDS[kind]))).toBe(expected),
  );

  it.each([
    ['sssnu', false],
    ['snnnu', true],
  ])('suspends reruns for the controllers in %s that fell silent a minute later: %s', (fleet, expected) =>
    expect(
      shouldSuspendReruns(
        fleet.split('').map((kind) => KINDS[kind]),
        45_000,
      ),
    ).toBe(expected),
  );
});
