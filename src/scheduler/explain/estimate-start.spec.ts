import { ids, NOW, scenario, type ScenarioSpec } from '../../../test/support/scheduling-scenario';
import { estimateStart, timeToStart } from './estimate-start';
import { explainWait } from './explain-wait';

/** Each build holds its slot for 10 s. */
const mean = 9.8;
const fleet = [{ executors: 1, runs: [{ ago: 4, mean }] }];
const startIn = (seconds: number, controller: string | null = 'a') => ({ at: NOW + seconds * 1000, controller });

function estimate(buildId: number, setup: ScenarioSpec) {
  const { snapshot, source, requestFor } = scenario({ fleet, ...setup });
  return estimateStart(buildId, requestFor(), explainWait(requestFor(), snapshot), snapshot, source);
}

describe('the start estimate of a waiting build', () => {
  it('counts what is ahead of it, and names only builds of its own tenant', async () => {
    const lanes = [
      { builds: [1, 2, 3], mean },
      { job: 'urgent', tenant: 'web', priority: 9, builds: [4], mean },
      { job: 'elsewhere', labels: 'arm', priority: 9, builds: [5], mean },
    ];
    expect(await estimate(2, { lanes })).toEqual({
      ahead: { ofTenant: 1, ofOthers: 1, next: [{ id: 1, job: 'app' }] },
      start: startIn(26),
    });
  });

  it.each([
    ['now, with a slot free', { fleet: [{}] }, startIn(0)],
    ['when a build is due to end', {}, startIn(6)],
    ['soon, when that is a little late', { fleet: [{ executors: 1, runs: [{ ago: 11, mean }] }] }, startIn(1)],
    [
      'when its wait for a workspace is over',
      { fleet: [...fleet, {}], lanes: [{ warm: 'a', policy: { affinityWait: 5 } }] },
      startIn(5, 'b'),
    ],
  ])('is to start %s', async (_, setup, start) => expect((await estimate(1, setup)).start).toEqual(start));

  it.each([
    ['yet to finish one', { fleet: [{ executors: 1, runs: [{}] }] }],
    ['far longer than usual', { fleet: [{ executors: 1, runs: [{ ago: 60, mean }] }] }],
    ['paused for the fleet: moving', { pauses: [{ reason: 'moving' }] }],
    ['no controller has the label arm', { lanes: [{ labels: 'arm' }] }],
    ['a is drained', { fleet: [{ drained: true }] }],
    ['a has no free slot', { fleet: [{ otherLoad: 2 }] }],
  ])('is unknown: %s', async (words, setup) =>
    expect((await estimate(1, setup)).start).toEqual({ unknown: expect.stringContaining(words) }),
  );

  it('counts what is ahead of a build that is held back', async () => {
    const { ahead } = await estimate(3, { lanes: [{ builds: [1, 2, 3] }], pauses: [{}] });
    expect(ahead).toMatchObject({ ofTenant: 2, ofOthers: 0 });
  });

  it('is extrapolated for a build far back', async () => {
    const { ahead, start } = await estimate(10_001, { lanes: [{ builds: ids(1, 10_001), mean }] });
    expect(ahead).toMatchObject({ ofTenant: 10_000, ofOthers: 0 });
    expect((start.at - NOW) / 100_006_000).toBeCloseTo(1, 2);
  });
});

describe('the time until there is room in a backlog', () => {
  const lanes = [
    { builds: [1, 2, 3], mean },
    { job: 'urgent', tenant: 'web', priority: 9, builds: [4], mean },
  ];

  it.each([
    [1, null, {}, 6000],
    [1, 'default', {}, 16_000],
    [3, 'default', {}, 36_000],
    [1, 'web', { pauses: [{ tenant: 'web' }] }, null],
    [1, null, { fleet: [{ executors: 1, runs: [{}] }] }, null],
  ])('for %i of %s is right (%#)', async (builds, tenant, setup, ms) => {
    const { snapshot, source } = scenario({ fleet, lanes, ...setup });
    expect(await timeToStart(builds, tenant, snapshot, source)).toBe(ms);
  });
});
