import { needsOf } from '../../src/fleet/capabilities/needs';
import { SchedulingConfig, schedulingSettingsInput } from '../../src/queue/scheduling-config';
import { FleetSnapshot } from '../../src/scheduler/snapshot/fleet-snapshot';

export const NOW = 1_000_000_000;

export const idOf = (job: string) => Array.from(job).reduce((id, letter) => (id * 131 + letter.charCodeAt(0)) % 1e9, 0);
const ms = (seconds?: number | null) => (typeof seconds === 'number' ? seconds * 1000 : null);

export const versionOf = (job: string) => idOf(job) * 10;

function controllerOf({ labels = [], ...rest }, index: number) {
  return {
    id: index + 1,
    name: 'abcdefgh'[index],
    state: 'up',
    version: '2',
    executors: 2,
    otherLoad: 0,
    drained: false,
    approved: true,
    paused: null,
    plugins: {},
    backoffs: [],
    tenants: null,
    sharing: { has: (tenant: string) => tenant !== 'apart' },
    reservation: null,
    capabilities: { labels, languages: [], tools: {} },
    ...rest,
  };
}

function usageOf({ job = 'other', ago = 20, mean = null, ended = 0, group = null, limit = 1, ...rest }, controllerId) {
  return {
    controllerId,
    buildId: 0,
    job,
    jobId: idOf(job),
    versionId: versionOf(job),
    tenant: 'default',
    priority: 5,
    slots: 1,
    idleExecutors: null,
    workspace: 1,
    group: group && { key: group, limit },
    locks: false,
    starting: false,
    readsCopy: false,
    placedAt: NOW - ms(ago),
    endedAt: NOW - ms(ended),
    meanMs: ms(mean),
    ...rest,
  };
}

function laneOf(spec, index: number) {
  const { job = 'app', tenant = 'default', priority = 5, builds = [1], waited = 0, labels, group, limit = 1 } = spec;
  const { plugins = [], concurrent = true, disabled = false, slots = 1, policy } = spec;
  const queued = builds.map((id) => ({ id, since: NOW - ms(waited) }));
  return {
    key: String(index),
    held: spec.held ?? false,
    tenant,
    job: { id: idOf(job), name: job, disabled },
    version: {
      id: versionOf(job) + (spec.version ?? 0),
      policy: {
        slots,
        uses: { credentials: [], installations: [], ignore: [], ...spec.uses },
        concurrency: group ? { limit } : null,
        ...policy,
      },
      facts: {
        plugins,
        concurrent,
        order: spec.order,
        uses: { credentials: [], installations: [], ...spec.found },
        parameters: spec.parameters ?? [],
      },
    },
    priority,
    group: group ? { key: group, name: group } : null,
    needs: needsOf({ labels }),
    start: spec.start ?? {},
    classKey: labels ?? '',
    meanMs: ms(spec.mean),
    head: queued[0],
    builds: queued,
  };
}

/**
 * A snapshot of a fleet and a backlog, with defaults for all that the spec leaves out. Controllers are named a, b, c
 * and so on, and have running attempts in `runs` and ended ones in `ran`. A lane has `builds`, its job's `mean`
 * duration, and the controllers on which the job is `warm`. Times are in seconds. Every tenant except "apart" shares
 * controllers.
 */
export function scenario({
  fleet = [{}],
  lanes: specs = [{}],
  settings = {},
  quotas = {},
  pauses = [],
  categories = [],
}: ScenarioSpec) {
  const controllers = fleet.map(controllerOf);
  const usages = (field) => fleet.flatMap((it, index) => (it[field] ?? []).map((usage) => usageOf(usage, index + 1)));
  const config = new SchedulingConfig(
    0,
    schedulingSettingsInput.parse(settings),
    new Map(
      Object.entries(quotas).map(([tenant, quota]) => [
        tenant,
        { weight: 1, maxRunning: null, maxPriority: 9, ...quota },
      ]),
    ),
    pauses.map(({ tenant = null, job, reason }) => ({ tenant, jobId: job ? idOf(job) : null, reason })),
    categories.map((it) => ({ tenant: 'default', maxTotal: 0, maxPerNode: 0, perLabel: {}, ...it })),
  );
  const snapshot = new FleetSnapshot(NOW, config, controllers, usages('runs'), usages('ran'));
  const lanes = specs.map(laneOf);
  snapshot.withBacklog(lanes);
  const statsOf = (jobId: number) => {
    const { mean, warm = '' } = specs.find(({ job = 'app' }) => idOf(job) === jobId) ?? {};
    const workspaces = controllers.filter(({ name }) => warm.includes(name));
    return { meanMs: ms(mean), workspaces: workspaces.map(({ id }) => ({ controllerId: id, count: 1, usedAt: 0 })) };
  };
  const source = {
    oldestBuilds: async ({ key }, count, afterId = 0) =>
      lanes[key].builds.filter(({ id }) => id > afterId).slice(0, count),
    countQueued: async (some, beforeId = Infinity) =>
      some.flatMap(({ key }) => lanes[key].builds).filter(({ id }) => id < beforeId).length,
    statsOf: async (jobId) => statsOf(jobId),
  };
  const requestFor = (lane = lanes[0]) => snapshot.requestFor(lane, statsOf(lane.job.id));
  return { snapshot, lanes, source, requestFor };
}

export interface ScenarioSpec {
  fleet?: object[];
  lanes?: object[];
  settings?: object;
  categories?: { name: string }[];
  quotas?: Record<string, object>;
  pauses?: { tenant?: string; job?: string; reason?: string }[];
}

export const ids = (from: number, count: number) => Array.from({ length: count }, (_, index) => from + index);
