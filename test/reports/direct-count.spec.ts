import { startScheduler } from '../support/scheduler';
import { addJobsAndControllers, addPastBuilds, anyHistory, DAY, reportOf, TENANT_OF, untilCounted } from './setup';

// New York's clocks go back on 2 November 2025, and Lord Howe's day begins on a half hour.
const FROM = Date.parse('2025-10-27T00:00Z');
const HISTORY = anyHistory(900, FROM, 12 * DAY);
const WINDOW = { since: '2025-10-29T05:00:00Z', until: '2025-11-06T17:30:00Z' };
const [SINCE, UNTIL] = Object.values(WINDOW).map(Date.parse);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const inWindow = ({ finishedAt }) => finishedAt >= SINCE && finishedAt < UNTIL;
const near = (value) => (Number.isFinite(value) ? expect.closeTo(value, 2) : null);
const rate = (part, whole) => (whole ? expect.closeTo(part / whole, 3) : null);

function percentile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = share * (sorted.length - 1);
  return sorted[Math.floor(rank)] * (1 - (rank % 1)) + sorted[Math.ceil(rank)] * (rank % 1);
}

const spread = (name, values) => ({
  [`${name}MeanSeconds`]: near(sum(values) / values.length / 1000),
  [`${name}MedianSeconds`]: near(percentile(values, 0.5) / 1000),
  [`${name}P95Seconds`]: near(percentile(values, 0.95) / 1000),
});

const having = (builds, ...statuses) => builds.filter(({ status }) => statuses.includes(status));
const durationsOf = (builds) =>
  having(builds, 'succeeded', 'unstable', 'failed').map((it) => it.finishedAt - it.attempts.at(-1).startedAt);
const waitsOf = (builds) => builds.map((it) => (it.attempts[0]?.startedAt ?? it.finishedAt) - it.createdAt);
const notAborted = (builds) => builds.length - having(builds, 'aborted').length;

const OF_BUILDS = {
  builds: (builds) => ({
    builds: builds.length,
    ...Object.fromEntries(
      ['succeeded', 'unstable', 'failed', 'aborted', 'lost', 'expired', 'error'].map((it) => [
        it,
        having(builds, it).length,
      ]),
    ),
    successRate: rate(having(builds, 'succeeded').length, notAborted(builds)),
  }),
  times: (builds) => ({
    builds: builds.length,
    ...spread('duration', durationsOf(builds)),
    ...spread('wait', waitsOf(builds)),
    approximate: false,
  }),
};

const ATTEMPTS = HISTORY.flatMap(({ job, attempts }) =>
  attempts.map((it, index) => ({ ...it, job, rerun: index > 0 })),
);
const ENDED = HISTORY.filter(inWindow).map((it) => ({ ...it, controller: it.attempts.at(-1)?.controller ?? null }));

function grouped(things, keyOf) {
  const groups = {};
  for (const thing of things) (groups[keyOf(thing)] ??= []).push(thing);
  return groups;
}
const mapped = (groups, figuresOf) =>
  Object.fromEntries(Object.entries(groups).map(([key, it]) => [key, figuresOf(it)]));

async function withHistory() {
  const api = await startScheduler();
  const data = await addJobsAndControllers(api);
  await addPastBuilds(api, HISTORY);
  return { api, data };
}

describe('reports, beside a direct count of the builds', () => {
  it('agree for each grouping, filter and time zone, before and after the builds are packed', async () => {
    const { api } = await withHistory();
    const dayIn = (timeZone) => {
      const days = new Intl.DateTimeFormat('sv', { timeZone });
      return ({ finishedAt }) => days.format(finishedAt);
    };
    const byDay = ({ period }) => period.slice(0, 10);
    const byJob = ({ job }) => job;
    const ofShop = ENDED.filter(({ job }) => job.startsWith('shop/'));
    const cases = [
      ...['UTC', 'America/New_York', 'Asia/Shanghai', 'Australia/Lord_Howe'].map((timeZone) => [
        { timeZone },
        grouped(ENDED, dayIn(timeZone)),
        byDay,
      ]),
      [{ groupBy: 'tenant' }, grouped(ENDED, ({ job }) => TENANT_OF[job]), ({ tenant }) => tenant],
      [{ groupBy: 'job', job: 'SHOP/' }, grouped(ofShop, byJob), byJob],
      [{ groupBy: 'job', tenant: 'data' }, { etl: grouped(ENDED, byJob)['etl'] }, byJob],
      [{ groupBy: 'Job', controller: 'TWO' }, grouped(grouped(ENDED, (it) => it.controller)['two'], byJob), byJob],
      [
        { groupBy: 'month, controller' },
        grouped(ENDED, (it) => `${dayIn('UTC')(it).slice(0, 7)} ${it.controller}`),
        ({ period, controller }) => `${period.slice(0, 7)} ${controller}`,
      ],
    ];
    const check = async () => {
      for (const [query, groups, keyOf] of cases) {
        for (const [name, figuresOf] of Object.entries(OF_BUILDS)) {
          const { items, total, complete } = await reportOf(api, name, { ...WINDOW, ...query });
          const wanted = mapped(groups, (builds) => [expect.objectContaining(figuresOf(builds))]);
          expect({ query, complete, rows: grouped(items, keyOf), total }).toEqual({
            query,
            complete: true,
            rows: wanted,
            total: figuresOf(Object.values(groups).flat()),
          });
        }
      }
    };
    await check();
    await untilCounted(api);
    await check();
  });

  it('agree on rankings, requirements, reruns and the use of slots', async () => {
    const { api } = await withHistory();
    await untilCounted(api);
    const itemsOf = async (name, query = {}) => (await reportOf(api, name, { ...WINDOW, ...query })).items;
    const jobs = Object.entries<typeof ENDED>(grouped(ENDED, ({ job }) => job));

    const median = (builds) => percentile(durationsOf(builds), 0.5);
    expect(await itemsOf('slowest')).toMatchObject(
      jobs
        .toSorted(([, a], [, b]) => median(b) - median(a))
        .map(([job, builds]) => ({ job, ...spread('duration', durationsOf(builds)) })),
    );
    const failures = (builds) => notAborted(builds) - having(builds, 'succeeded').length;
    const [job, builds] = jobs.toSorted(([, a], [, b]) => failures(b) - failures(a))[0];
    expect(await reportOf(api, 'failing', { ...WINDOW, limit: '1' })).toMatchObject({
      more: true,
      total: { failures: failures(ENDED) },
      items: [{ job, failures: failures(builds), failureRate: rate(failures(builds), notAborted(builds)) }],
    });

    const needing = grouped(ENDED, (it) => (it.job === 'etl' ? 'label two' : 'any'));
    expect(await itemsOf('requirements')).toMatchObject(
      Object.entries({ any: 2, 'label two': 1 }).map(([requirement, controllers]) => ({
        requirement,
        controllers,
        slots: 2 * controllers,
        waitTotalSeconds: near(sum(waitsOf(needing[requirement])) / 1000),
        ...spread('wait', waitsOf(needing[requirement])),
      })),
    );

    const on = (controller) => ATTEMPTS.filter((it) => it.controller === controller);
    expect(await itemsOf('reliability')).toMatchObject(
      ['one', 'two'].map((controller) => {
        const attempts = on(controller).filter(inWindow);
        const [reruns, warmHits] = ['rerun', 'warm'].map((flag) => attempts.filter((it) => it[flag]).length);
        return { controller, attempts: attempts.length, reruns, warmHits, losses: having(attempts, 'lost').length };
      }),
    );

    const days = await itemsOf('utilisation', { groupBy: 'day', controller: 'one', timeZone: 'America/New_York' });
    const cuts = [SINCE, ...days.slice(1).map(({ period }) => Date.parse(period)), UNTIL];
    const held = (day) =>
      on('one').map((it) => Math.max(0, Math.min(it.finishedAt, cuts[day + 1]) - Math.max(it.createdAt, cuts[day])));
    expect(days.map(({ period }) => period).slice(4, 6)).toEqual([
      '2025-11-02T00:00:00-04:00',
      '2025-11-03T00:00:00-05:00',
    ]);
    expect(days.map((day) => day.busySlotSeconds)).toEqual(days.map((_, day) => sum(held(day)) / 1000));
  });

  it('agree while a busy day fills more than one block', async () => {
    const api = await startScheduler();
    await addJobsAndControllers(api);
    const day = anyHistory(2800, FROM + 5 * DAY, DAY / 24);
    for (const [from, to] of [
      [0, 1200],
      [1200, 2500],
      [2500, 2800],
    ]) {
      await addPastBuilds(api, day.slice(from, to));
      await untilCounted(api);
      for (const time of ['first', 'second'])
        expect([time, (await reportOf(api, 'builds', WINDOW)).total]).toMatchObject([
          time,
          { builds: to, failed: having(day.slice(0, to), 'failed').length },
        ]);
    }
  });

  it('show a tenant only its own builds', async () => {
    const { data } = await withHistory();
    const own = ENDED.filter(({ job }) => job === 'etl');
    expect(await reportOf(data, 'builds', { ...WINDOW, groupBy: 'job' })).toMatchObject({
      total: OF_BUILDS.builds(own),
      items: [{ tenant: 'data', job: 'etl' }],
    });
    await data.get('/reports/builds?tenant=default').expect(403);
    await data.get('/reports/builds?job=shop').expect(404);
  });
});
