import { ids } from '../../../test/support/scheduling-scenario';
import { LogPollRate } from './log-poll-rate';

function rateWith(running: number) {
  const emitted = [];
  const events = {
    on: (_, listener) => (events.listener = listener),
    emit: (_, it) => emitted.push(it) && events.listener(it),
    listener: null,
  };
  const rate = new LogPollRate(events as never);
  for (const id of ids(1, running)) rate.intervalMs(id, 10_000);
  return { rate, emitted };
}

describe("the rate of reading running builds' logs", () => {
  it.each([
    [1, 1000],
    [100, 1000],
    [1600, 16_000],
  ])('with %i running is one read in %i ms', (running, ms) =>
    expect(rateWith(running).rate.intervalMs(1, 10_000)).toBe(ms),
  );

  it('stays at a second for a log that someone watches, and tells the leader once', () => {
    const { rate, emitted } = rateWith(1600);
    for (const id of [1, 1]) rate.markWatched({ id, finishedAt: null });
    rate.markWatched({ id: 2, finishedAt: new Date() });
    expect([rate.intervalMs(1, 10_000), rate.intervalMs(2, 10_000), emitted]).toEqual([1000, 16_000, [{ buildId: 1 }]]);
  });

  it('quickens when the builds have ended', () => {
    const { rate } = rateWith(1600);
    expect([14_000, 18_000].map((now) => rate.intervalMs(1, now))).toEqual([16_000, 1000]);
  });
});
