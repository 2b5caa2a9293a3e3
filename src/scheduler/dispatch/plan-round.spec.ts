import { ids, NOW, scenario, type ScenarioSpec } from '../../../test/support/scheduling-scenario';
import { Forecast } from '../explain/forecast';
import { planRound } from './plan-round';

/** The starts, in their order, if every build takes its job's mean. */
async function startsOf(setup: ScenarioSpec) {
  const { snapshot, source } = scenario({ ...setup, settings: { maxStarting: 100, ...setup.settings } });
  const starts = [];
  for await (const step of new Forecast(snapshot, source).steps())
    if ('placed' in step) starts.push({ ...step.placed.attempt, at: (step.at - NOW) / 1000 });
  return starts;
}

const orderOf = async (setup: ScenarioSpec) => (await startsOf(setup)).map(({ buildId }) => buildId);
const ONE_SLOT = [{ executors: 1 }];

describe('the order of starts', () => {
  it.each([
    [
      'goes by priority, then by age across lanes',
      [{ builds: [1, 4, 5] }, { job: 'b', builds: [2, 3, 6] }, { job: 'c', priority: 9, builds: [7] }],
      [7, 1, 2, 3, 4, 5, 6],
    ],
    [
      "passes a head that can't start",
      [{ labels: 'arm' }, { job: 'b', slots: 3, builds: [2] }, { job: 'c', builds: [3] }],
      [3],
    ],
    [
      'puts a lower priority last while it is young',
      [
        { priority: 3, waited: 590, mean: 1 },
        { job: 'b', builds: [2, 3, 4], mean: 1 },
      ],
      [2, 3, 4, 1],
    ],
    [
      'gives aged builds every other start',
      [
        { priority: 3, waited: 600, builds: [1, 2, 3] },
        { job: 'b', builds: [4, 5, 6] },
      ],
      [4, 1, 5, 2, 6, 3],
    ],
    [
      "ages a build at its job's own rate",
      [
        { priority: 0, policy: { ageing: 2 }, mean: 10 },
        { job: 'b', priority: 9, builds: [2, 3, 4, 5], mean: 10 },
      ],
      [2, 3, 1, 4, 5],
    ],
    [
      'starts long builds first, the longest before the others',
      [{ builds: [1, 2] }, { job: 'b', builds: [3], mean: 1800 }, { job: 'c', builds: [4], mean: 2000 }],
      [4, 3, 1, 2],
    ],
    [
      'puts no long build before one that has waited for longer than it takes',
      [{ waited: 1801 }, { job: 'b', builds: [2], mean: 1800 }],
      [1, 2],
    ],
    [
      'lends a priority to the builds that are ahead in its group',
      [
        { builds: [1, 2] },
        { job: 'b', group: 'prod', priority: 4, builds: [3] },
        { job: 'c', group: 'prod', priority: 9, builds: [4] },
      ],
      [3, 4, 1, 2],
    ],
    [
      'keeps a concurrency group in order across priorities and jobs',
      [
        { group: 'prod', priority: 1, builds: [1, 3] },
        { job: 'b', group: 'prod', priority: 9, builds: [2, 4] },
      ],
      [1, 2, 3, 4],
    ],
  ])('%s', async (_, lanes, order) => expect(await orderOf({ fleet: ONE_SLOT, lanes })).toEqual(order));

  it('ages a tenant with a highest priority no faster than the fleet does', async () => {
    const lanes = [
      { tenant: 'web', priority: 0, policy: { ageing: 1 }, mean: 10 },
      { job: 'b', builds: [2, 3, 4], mean: 10 },
    ];
    expect(await orderOf({ fleet: ONE_SLOT, lanes, quotas: { web: { maxPriority: 0 } } })).toEqual([2, 3, 4, 1]);
  });

  it("lets a capped tenant's build for a busy controller start among its others", async () => {
    const fleet = [{ executors: 1, labels: ['arm'], runs: [{ tenant: 'web', ago: 3, mean: 10 }] }, {}];
    const lanes = [
      { labels: 'arm' },
      { job: 'b', labels: '!arm', builds: ids(10, 200), mean: 10 },
      { job: 'c', tenant: 'web', labels: 'arm', builds: ids(500, 200), mean: 10 },
    ];
    const starts = await startsOf({ fleet, lanes, quotas: { default: { maxRunning: 1 } } });
    expect(starts.find(({ buildId }) => buildId === 1).at).toBeLessThan(330);
  });

  it("runs a concurrency group's limit at a time, across controllers", async () => {
    const starts = await startsOf({
      fleet: [{}, {}],
      lanes: [{ group: 'prod', limit: 3, builds: ids(1, 5), mean: 9.8 }],
    });
    expect(starts.map(({ at }) => at)).toEqual([0, 0, 0, 10, 10]);
  });
});

describe('fair share', () => {
  const backlog = (tenant: string, from: number, mean: number, rest = {}) => ({
    tenant,
    job: tenant,
    builds: ids(from, 900),
    mean,
    ...rest,
  });

  it.each([
    [[{ executors: 4 }, { executors: 4 }], 3, 10, 10],
    [[{ executors: 4 }, { executors: 4 }], 3, 7, 31],
    [[{ executors: 4 }, { executors: 4 }], 3, 31, 7],
    [[{ executors: 3 }, { executors: 2 }], 3, 11, 13],
    [[{ executors: 3 }], 1, 5, 23],
    [ONE_SLOT, 3, 10, 10],
    [ONE_SLOT, 3, 10, 20],
  ])('splits slot time on %j by %i:1, with builds of %i and %i s', async (fleet, weight, ofBig, ofSmall) => {
    const lanes = [backlog('big', 1, ofBig), backlog('small', 1000, ofSmall)];
    const starts = (await startsOf({ fleet, lanes, quotas: { big: { weight } } })).slice(0, 600);
    const timeOf = (name: string) => starts.reduce((sum, it) => sum + (it.tenant === name ? it.meanMs : 0), 0);
    expect(Math.abs(timeOf('big') / timeOf('small') / weight - 1)).toBeLessThan(0.1);
  });

  it("gives the next slot to a tenant that has none, whatever another's weight and backlog", async () => {
    const fleet = [{ executors: 8, runs: ids(0, 7).map(() => ({ tenant: 'big' })) }];
    const lanes = [backlog('big', 1, 10), { tenant: 'small', builds: [5000] }];
    expect((await orderOf({ fleet, lanes, quotas: { big: { weight: 1000 } } }))[0]).toBe(5000);
  });

  it('does so even if that tenant has lately had the most', async () => {
    const fleet = [{ runs: [{ tenant: 'big' }], ran: [0, 500].map((ended) => ({ tenant: 'small', ago: 999, ended })) }];
    const lanes = [backlog('big', 1, 10), { tenant: 'small', builds: [5000] }];
    expect((await orderOf({ fleet, lanes }))[0]).toBe(5000);
  });

  it('counts the slots that a lock holds', async () => {
    const fleet = [
      { executors: 4, runs: [{ tenant: 'big', locks: true }] },
      { executors: 3, runs: [{}, {}] },
    ];
    const lanes = [backlog('big', 1, 10), { builds: [5000] }];
    expect((await orderOf({ fleet, lanes, settings: { lockShare: 1 } }))[0]).toBe(5000);
  });

  it('does not count slots that the other tenant could not use', async () => {
    const fleet = [{ labels: ['arm'], runs: [{ tenant: 'web' }] }, { runs: [{ tenant: 'ios' }, { tenant: 'ios' }] }];
    const lanes = [
      { tenant: 'web', labels: 'arm' },
      { tenant: 'ios', job: 'b', labels: 'arm', builds: [2] },
    ];
    expect(await orderOf({ fleet, lanes })).toEqual([2, 1]);
  });

  it.each([
    ['lends idle slots', {}, 4],
    ['holds a tenant to its cap', { maxRunning: 3 }, 3],
  ])('%s', async (_, quota, atOnce) => {
    const quotas = { absent: { weight: 1000 }, default: quota };
    const starts = await startsOf({ fleet: [{}, {}], lanes: [{ builds: ids(1, 6) }], quotas });
    expect(starts.filter(({ at }) => at === 0)).toHaveLength(atOnce);
  });
});

describe('a stream of short builds', () => {
  const fleet = [{ executors: 4, runs: [3, 5, 7, 9].map((ago) => ({ ago, mean: 10 })) }];
  const stream = { job: 'short', builds: ids(10, 500), mean: 10 };

  it.each([
    ['takes several slots', { slots: 4 }, 8],
    ['takes several slots, for another tenant', { slots: 4, tenant: 'web' }, 8],
    ['takes several slots, at a lower priority', { slots: 4, priority: 4, policy: { ageing: 60 } }, 85],
    ['is long', { mean: 3600 }, 2],
    ['is long, at a lower priority', { mean: 3600, priority: 4, policy: { ageing: 60 } }, 65],
  ])("can't starve one that %s", async (_, lane, within) => {
    const starts = await startsOf({ fleet, lanes: [lane, stream], settings: { lockShare: 1 } });
    expect(starts.find(({ buildId }) => buildId === 1).at).toBeLessThan(within);
  });

  it('goes on when the lock ends', async () => {
    const starts = await startsOf({ fleet: [{}], lanes: [{ mean: 3599.8 }, stream], settings: { lockShare: 1 } });
    expect(starts.slice(0, 3)).toMatchObject([{ at: 0, locks: true }, { at: 3600 }, { at: 3600 }]);
  });
});

describe('a round', () => {
  it('starts no more than maxStarting on a controller, and says when to go on', async () => {
    const { snapshot, source } = scenario({
      fleet: [{ executors: 50 }, { executors: 50 }],
      lanes: [{ builds: ids(1, 99) }],
    });
    const { placements, retryAt } = await planRound(snapshot, source);
    expect([placements.length, retryAt]).toEqual([16, NOW + 1000]);
  });

  it('frees slots that were reserved for a build that has gone', async () => {
    const { snapshot, source } = scenario({ fleet: [{ reservation: { buildId: 99, slots: 2, priority: 5 } }] });
    expect((await planRound(snapshot, source)).placements).toHaveLength(1);
    expect(snapshot.targets[0].reservation).toBeNull();
  });
});

describe('a round that skips many requirement classes', () => {
  /** How often the lanes' heads are looked at, until the one build that can start is placed. */
  async function looksAmong(count: number, priority: number) {
    const stuck = ids(1, count).map((id) => ({
      labels: `!x${id}`,
      builds: [id],
      disabled: true,
      waited: 9000,
      priority,
    }));
    const { snapshot, lanes, source } = scenario({
      fleet: [{ ran: [{ priority: 5 }] }],
      lanes: [...stuck, { job: 'free', builds: [count + 1] }],
    });
    let looks = 0;
    for (const lane of lanes) Object.defineProperty(lane, 'head', { get: () => (looks++, lane.builds[0]) });
    expect((await planRound(snapshot, source)).placements).toMatchObject([{ attempt: { buildId: count + 1 } }]);
    return looks;
  }

  it.each([
    ['of its priority', 5],
    ['that have aged', 3],
  ])('does ten times the work for ten times the classes %s', async (_, priority) => {
    expect((await looksAmong(500, priority)) / (await looksAmong(50, priority))).toBeLessThan(12);
  });
});
