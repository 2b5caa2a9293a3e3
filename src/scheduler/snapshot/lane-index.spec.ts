import fc from 'fast-check';
import { ids, scenario } from '../../../test/support/scheduling-scenario';
import { planRound } from '../dispatch/plan-round';
import { LaneIndex } from './lane-index';

const shapeOf = (laneIndex: LaneIndex) => ({
  buckets: Object.fromEntries(
    [...laneIndex.classes].flatMap(([classKey, buckets]) =>
      [...buckets].map(([key, { entries }]) => [`${classKey} ${key}`, entries.map(({ lane }) => lane.key)]),
    ),
  ),
  groups: Object.fromEntries(laneIndex.groups),
  contested: laneIndex.needsHistory,
});

describe('the lane index', () => {
  it('is after any changes what it would be if it were made anew', () => {
    const spec = fc.record({
      job: fc.constantFrom('a', 'b'),
      tenant: fc.constantFrom('default', 'default', 'other'),
      priority: fc.constantFrom(5, 5, 9),
      labels: fc.constantFrom(undefined, 'docker'),
      group: fc.constantFrom(undefined, 'deploy', 'test'),
    });
    const changes = fc.array(fc.tuple(fc.nat(5), fc.option(fc.nat(100), { freq: 3 })), { maxLength: 40 });
    fc.assert(
      fc.property(fc.array(spec, { minLength: 6, maxLength: 6 }), changes, (specs, steps) => {
        const { snapshot, lanes } = scenario({ lanes: specs });
        const [laneIndex, waiting] = [new LaneIndex(snapshot.config), new Map()];
        for (const [index, head] of steps) {
          const lane = { ...lanes[index], head: { id: 10 * head + index, since: 0 } };
          if (head === null) waiting.delete(lane.key);
          else waiting.set(lane.key, lane);
          if (head === null) laneIndex.remove(lane.key);
          else laneIndex.put(lane);
          expect(shapeOf(laneIndex)).toEqual(shapeOf(new LaneIndex(snapshot.config, [...waiting.values()].reverse())));
        }
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it("sorts a concurrency group's lanes under its highest priority, for as long as a build of that priority waits", () => {
    const { snapshot } = scenario({
      lanes: [
        { group: 'g', builds: [1] },
        { group: 'g', priority: 9, builds: [2] },
      ],
    });
    expect(shapeOf(snapshot.laneIndex).buckets).toEqual({ ' 9 300 default': ['1', '0'] });
    snapshot.laneIndex.remove('1');
    expect(shapeOf(snapshot.laneIndex).buckets).toEqual({ ' 5 300 default': ['0'] });
  });
});

describe('a round among 2,000 lanes', () => {
  const running = { runs: [{}] };
  it.each([
    ['with two free slots', {}, [1, 2]],
    ['with none', { fleet: [{ executors: 1, ...running }] }, []],
    ['under a pause', { pauses: [{}] }, []],
    ["under the tenant's pause", { pauses: [{ tenant: 'default' }] }, []],
    ["at the tenant's cap", { fleet: [running], quotas: { default: { maxRunning: 1 } } }, []],
    [
      "at the tenant's cap with a build that only waits",
      { fleet: [{ runs: [{ idleExecutors: 0, slots: 0 }] }], quotas: { default: { maxRunning: 1 } } },
      [],
    ],
    ['on a full disk', { fleet: [{ diskFull: true }] }, []],
    ["on another tenant's controller", { fleet: [{ tenants: ['other'] }] }, []],
    ['at the limit of starts', { settings: { maxStarting: 1 } }, [1]],
    ["past a job's pause", { pauses: [{ job: 'job 1' }] }, [2, 3]],
  ])('looks at only a few, %s', async (_, setup, placed) => {
    const specs = ids(1, 2000).map((id) => ({ job: `job ${id}`, builds: [id] }));
    const { snapshot, lanes, source } = scenario({ ...setup, lanes: specs });
    const seen = new Set();
    for (const lane of lanes) {
      const { job } = lane;
      Object.defineProperty(lane, 'job', { get: () => seen.add(lane) && job, enumerable: true });
    }
    const { placements } = await planRound(snapshot, source);
    expect(placements.map(({ attempt }) => attempt.buildId)).toEqual(placed);
    expect(seen.size).toBeLessThan(5);
  });

  it("finds the child for which a build waits, at the tenant's cap", async () => {
    const { snapshot, source } = scenario({
      fleet: [{ runs: [{ idleExecutors: 0, slots: 0 }] }],
      quotas: { default: { maxRunning: 1 } },
      lanes: ids(1, 2000).map((id) => ({ job: `job ${id}`, builds: [id], start: id === 900 ? { awaited: true } : {} })),
    });
    expect((await planRound(snapshot, source)).placements.map(({ attempt }) => attempt.buildId)).toEqual([900]);
  });

  it.each([null, 1])(
    'lends the slot to a build that is ahead of such a child in its group, at a cap of %s',
    async (maxRunning) => {
      const { snapshot, source } = scenario({
        fleet: [{ executors: 1, runs: [{ job: 'parent', idleExecutors: 1 }] }],
        quotas: { default: { maxRunning } },
        lanes: [
          { job: 'other', builds: [1] },
          { job: 'deploy', group: 'prod', builds: [2] },
          { job: 'child', group: 'prod', builds: [3], start: { awaited: true } },
        ],
      });
      expect((await planRound(snapshot, source)).placements.map(({ attempt }) => attempt.buildId)).toEqual([2]);
    },
  );
});
