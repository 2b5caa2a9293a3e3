import { ids } from '../../../test/support/scheduling-scenario';
import { LogPollRate } from './log-poll-rate';

function paceWith(running: number) {
  const told = [];
  const events = {
    on: (_, listener) => (events.hear = listener),
    emit: (_, it) => told.push(it) && events.hear(it),
    hear: null,
  };
  const pace = new LogPollRate(events as never);
  for (const id of ids(1, running)) pace.intervalMs(id, 10_000);
  return { pace, told };
}

describe("the pace of reading running builds' logs", () => {
  it.each([
    [1, 1000],
    [100, 1000],
    [1600, 16_000],
  ])('with %i running is one read in %i ms', (running, ms) =>
    expect(paceWith(running).pace.intervalMs(1, 10_000)).toBe(ms),
  );

  it('stays at a second for a log that someone watches, and tells the leader once', () => {
    const { pace, told } = paceWith(1600);
    for (const id of [1, 1]) pace.markWatched({ id, finishedAt: null });
    pace.markWatched({ id: 2, finishedAt: new Date() });
    expect([pace.intervalMs(1, 10_000), pace.intervalMs(2, 10_000), told]).toEqual([1000, 16_000, [{ buildId: 1 }]]);
  });

  it('quickens when the builds have ended', () => {
    const { pace } = paceWith(1600);
    expect([14_000, 18_000].map((now) => pace.intervalMs(1, now))).toEqual([16_000, 1000]);
  });
});
