import fc from 'fast-check';
import { type PastBuild, writeHistory } from '../../src/devtools/demo/history-writer';
import { Database } from '../../src/platform/database/database';
import { freestyle } from '../support/job-xml';
import { runLoop } from '../support/loops';
import { SEEDED } from '../support/property';
import type { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

type Instance = Awaited<ReturnType<typeof startScheduler>>;

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export const databaseOf = (api: Instance) => api.app.get(Database);
export const addPastBuilds = (api: Instance, builds: PastBuild[]) => writeHistory(databaseOf(api), builds);

/** Waits until the fact of every ended build and attempt is packed. */
export const untilCounted = (api: Instance) =>
  until(async () => {
    await runLoop(api, 'counting builds');
    const left = await databaseOf(api).rows(
      `SELECT id FROM builds WHERE NOT counted AND finishedAt IS NOT NULL
       UNION SELECT id FROM attempts WHERE NOT counted AND finishedAt IS NOT NULL LIMIT 1`,
    );
    return left.length === 0;
  });

export const reportOf = (api: Pick<Instance, 'read'>, name: string, query: Record<string, string> = {}) =>
  api.read(`/reports/${name}?${new URLSearchParams(query)}`);

/** A build that waited and then ran once. */
export function pastBuild(
  job: string,
  finishedAt: number,
  { ms = 1000, waitMs = 0, status = 'succeeded', controller = 'one', ...rest }: Record<string, unknown> = {},
) {
  const startedAt = finishedAt - Number(ms);
  const attempts = [{ controller, status, createdAt: startedAt, startedAt, finishedAt, warm: false }];
  return { job, status, createdAt: startedAt - Number(waitMs), finishedAt, attempts, ...rest } as PastBuild;
}

export const TENANT_OF = { 'shop/api': 'default', 'shop/网页': 'default', shopping: 'default', etl: 'data' };
export const CONTROLLERS = ['one', 'two'];

export async function addJobsAndControllers(api: Instance) {
  const data = await api.as('data', 'admin');
  for (const name of CONTROLLERS) await api.addController(name, { executors: 2, capabilities: { labels: [name] } });
  for (const [job, tenant] of Object.entries(TENANT_OF))
    await (tenant === 'data' ? data : api).saveJob(
      job,
      freestyle('true'),
      job === 'etl' ? { requires: { labels: 'two' } } : {},
    );
  return data;
}

/** Builds of every ending, some with a lost attempt first, accepted within `ms` after `from`. */
export function anyHistory(count: number, from: number, ms: number): PastBuild[] {
  const upTo = (max: number) => fc.noBias(fc.integer({ min: 0, max }));
  const attempt = fc.record({
    controller: fc.constantFrom(...CONTROLLERS),
    warm: fc.boolean(),
    gap: upTo(90_000),
    ms: upTo(2 * HOUR),
  });
  const build = fc.record({
    job: fc.constantFrom(...Object.keys(TENANT_OF)),
    status: fc.constantFrom(
      'succeeded',
      'succeeded',
      'succeeded',
      'unstable',
      'failed',
      'aborted',
      'lost',
      'expired',
      'error',
    ),
    at: upTo(ms),
    tries: fc.array(attempt, { minLength: 1, maxLength: 2 }),
  });
  const builds = fc.sample(build, { ...SEEDED, numRuns: count }).sort((a, b) => a.at - b.at);
  return builds.map(({ job, status, at, tries }) => {
    let now = from + at;
    if (['expired', 'error'].includes(status))
      return { job, status, createdAt: now, finishedAt: now + tries[0].gap, attempts: [] };
    const attempts = tries.map(({ controller, warm, gap, ms }, index) => ({
      controller,
      warm,
      status: index === tries.length - 1 ? status : 'lost',
      createdAt: (now += gap),
      startedAt: (now += 300),
      finishedAt: (now += ms),
    }));
    return { job, status, createdAt: from + at, finishedAt: now, attempts };
  }) as PastBuild[];
}
