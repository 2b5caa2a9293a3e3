import fc from 'fast-check';
import { SEEDED } from '../support/property';
import { startScheduler } from '../support/scheduler';
import { addJobsAndControllers, addPastBuilds, anyHistory, DAY, TENANT_OF } from './setup';

const FROM = Date.parse('2025-03-01T00:00Z');

const FITS = {
  job: (build, job) => build.job === job,
  number: (build, number) => build.number === number,
  status: (build, statuses) => statuses.includes(build.status),
  controller: (build, name) => build.attempts.some(({ controller }) => controller === name),
  requestedBy: (build, name) => build.requestedBy === name,
  metadata: (build, entry) => entry === `colour=${build.metadata.colour}`,
  since: (build, time) => build.createdAt >= Date.parse(time),
  until: (build, time) => build.createdAt < Date.parse(time),
};

const time = fc
  .noBias(fc.integer({ min: FROM - DAY / 100, max: FROM + DAY / 9 }))
  .map((ms) => new Date(ms).toISOString());
const FILTERS = {
  job: fc.constantFrom(...Object.keys(TENANT_OF), 'missing'),
  number: fc.integer({ min: 1, max: 60 }),
  status: fc.subarray(['succeeded', 'failed', 'lost', 'queued'], { minLength: 1 }),
  controller: fc.constantFrom('one', 'two', 'missing'),
  requestedBy: fc.constantFrom('user-0', 'user-1'),
  metadata: fc.constantFrom('colour=0', 'colour=2', 'colour=9'),
  since: time,
  until: time,
};

const someOf = (...names) =>
  fc
    .subarray(names, { maxLength: 3 })
    .chain((some) => fc.record(Object.fromEntries(some.map((it) => [it, FILTERS[it]]))));

describe('a list of builds', () => {
  it('has, page by page, just those that fit any mix of filters, though ids and times differ in order', async () => {
    const api = await startScheduler();
    await addJobsAndControllers(api);
    const numbers = {};
    const history = anyHistory(300, FROM, DAY / 10).map((build, index) => ({
      ...build,
      id: index + 1,
      number: (numbers[build.job] = (numbers[build.job] ?? 0) + 1),
      createdAt: build.createdAt - (index % 3) * 60_000,
      requestedBy: `user-${index % 2}`,
      metadata: { colour: index % 5 },
    }));
    await addPastBuilds(api, history);

    const agrees = (path, seen) => async (filter) => {
      const ids = [];
      for (let cursor = ''; cursor !== null;) {
        const page = await api.read(
          `${path}?${new URLSearchParams({ ...filter, limit: 40, ...(cursor && { cursor }) })}`,
        );
        ids.push(...page.items.map(({ id }) => id));
        cursor = page.nextCursor;
      }
      const fitting = seen.filter((build) => Object.entries(filter).every(([name, value]) => FITS[name](build, value)));
      expect(ids).toEqual(fitting.map(({ id }) => id).reverse());
    };
    const own = history.filter(({ job }) => TENANT_OF[job] === 'default');
    await fc.assert(fc.asyncProperty(someOf(...Object.keys(FILTERS)), agrees('/builds', own)), {
      ...SEEDED,
      numRuns: 80,
    });
    const wide = someOf('job', 'status', 'controller', 'requestedBy');
    await fc.assert(fc.asyncProperty(wide, agrees('/dashboard/builds', history)), { ...SEEDED, numRuns: 20 });
  });
});
