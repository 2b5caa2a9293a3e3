import fc from 'fast-check';
import { SEEDED } from '../../../test/support/property';
import { scenario } from '../../../test/support/scheduling-scenario';
import { planRound } from '../dispatch/plan-round';
import { estimateStart } from './estimate-start';
import { controllerObjection, explainWait } from './explain-wait';

const TENANTS = ['red', 'green', 'blue'];
const rarely = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));
const upTo = (min: number, max: number) => fc.integer({ min, max });
const list = (item, minLength: number, maxLength: number) => fc.array(item, { minLength, maxLength, size: 'max' });

const controller = fc
  .record({
    executors: upTo(1, 5),
    labels: fc.subarray(['arm', 'docker']),
    state: rarely('up', 'suspect', 'down'),
    drained: rarely(false, true),
    tenants: rarely(null, ['red'], ['green', 'blue']),
    runs: list(
      fc.record({
        tenant: fc.constantFrom(...TENANTS),
        buildId: fc.constantFrom(0, 900),
        ago: upTo(0, 20),
        mean: upTo(21, 90),
        locks: rarely(false, true),
      }),
      0,
      3,
    ),
  })
  .map((it) => ({ ...it, runs: it.runs.slice(0, it.executors) }));

const lane = fc.record({
  tenant: fc.constantFrom(...TENANTS),
  priority: fc.constantFrom(2, 5, 5, 8),
  count: upTo(1, 4),
  waited: fc.constantFrom(0, 10, 2000),
  labels: fc.constantFrom(undefined, undefined, 'arm', 'docker && !arm'),
  slots: rarely(1, 2, 3),
  concurrent: rarely(true, false),
  disabled: fc.oneof({ weight: 15, arbitrary: fc.constant(false) }, fc.constant(true)),
  group: rarely(undefined, 'prod', 'test'),
  limit: upTo(1, 2),
  mean: fc.constantFrom(5, 30, 200),
  warm: fc.subarray([...'abc']).map((names) => names.join('')),
  policy: fc.record({ affinity: rarely('prefer', 'off', 'stick'), affinityWait: rarely(0, 30) }),
});

const setups = fc.record({
  fleet: list(controller, 1, 5),
  lanes: list(lane, 1, 7).map((lanes) =>
    lanes.map((it, index) => ({
      ...it,
      job: `job${index}`,
      group: it.group && `${it.tenant} ${it.group}`,
      builds: Array.from({ length: it.count }, (_, place) => 1 + index + place * 10),
    })),
  ),
  settings: fc.record({ longAfter: fc.constant(100), lockShare: rarely(0.5, 0, 1), maxStarting: rarely(8, 1, 2) }),
  quotas: fc.record({ red: fc.record({ weight: upTo(1, 4), maxRunning: rarely(null, 1, 3) }) }),
  pauses: rarely([], [{ tenant: 'green' }], [{ tenant: 'red', job: 'job0' }]),
});

/** Runs rounds as the dispatcher does, until one has no more to do at this moment. */
async function dispatch({ snapshot, lanes, source }: ReturnType<typeof scenario>) {
  const placed = [];
  for (let more = true; more;) {
    const { placements, retryAt } = await planRound(snapshot, source);
    for (const { request } of placements) {
      const own = lanes[request.key];
      expect(own.builds.shift()).toBe(request.head);
      own.head = own.builds[0];
    }
    const waiting = lanes.filter(({ head }) => head).map((it) => ({ ...it }));
    snapshot.withBacklog(waiting);
    placed.push(...placements);
    more = placements.length > 0 || retryAt <= snapshot.now;
  }
  return placed;
}

const freeOn = ({ controller: { executors }, running }) => running.reduce((sum, it) => sum - it.slots, executors);

/** Whether the controller has room for the lane and fits it, worked out without the scheduler's filters. */
function hasRoomFor(target, { classKey, tenant, version }) {
  const { state, drained, tenants, capabilities } = target.controller;
  const has = (label: string) => capabilities.labels.includes(label);
  const fits = { '': true, arm: has('arm'), 'docker && !arm': has('docker') && !has('arm') }[classKey];
  return (
    fits && state === 'up' && !drained && (tenants?.includes(tenant) ?? true) && freeOn(target) >= version.policy.slots
  );
}

/** For each policy that may leave a slot free, the facts that must hold if an explanation names it. */
const GROUNDS = {
  job_disabled: ({ spec }) => spec.disabled,
  paused: ({ setup, spec }) =>
    setup.pauses.some(({ tenant, job }) => (job ? job === spec.job : tenant === spec.tenant)),
  job_running: ({ spec, running }) => !spec.concurrent && running.some(({ job }) => job === spec.job),
  group_full: ({ spec, running }) => {
    const limits = running.filter(({ group }) => group && group.key === spec.group).map(({ group }) => group.limit);
    return limits.length >= Math.min(spec.limit, ...limits);
  },
  group_order: ({ lane: own, lanes }) =>
    lanes.some(({ group, head }) => group?.key === own.group.key && head?.id < own.head.id),
  tenant_cap: ({ setup, spec, running, targets }) =>
    [...running, ...targets.map(({ reservation }) => reservation)].filter((it) => it?.tenant === spec.tenant).length >=
    (setup.quotas[spec.tenant].maxRunning ?? Infinity),
  making_way: ({ setup, spec }) => setup.quotas[spec.tenant].maxRunning !== null,
  locked: ({ target }) => target.running.some(({ locks }) => locks),
  reserved: ({ target, lanes }) =>
    lanes.some(({ head, version }) => head?.id === target.reservation.buildId && version.policy.slots > 1),
  sticks_elsewhere: ({ spec }) => spec.policy.affinity === 'stick',
  awaiting_workspace: ({ spec }) => spec.waited < spec.policy.affinityWait,
  start_limit: ({ setup, target, now }) =>
    target.running.filter(({ placedAt }) => now - placedAt < 1000).length >= setup.settings.maxStarting,
};

describe('over random fleets and backlogs', () => {
  it('a build starts if and only if an explanation finds nothing in the way of one', () =>
    fc.assert(
      fc.asyncProperty(setups, async (setup) => {
        const given = scenario(setup);
        const { snapshot, lanes, requestFor } = given;
        const free = lanes.filter((it) => !explainWait(requestFor(it), snapshot)).map(({ head }) => head.id);
        const verdicts = lanes.map((it) =>
          snapshot.targets.map((target) => controllerObjection(target, requestFor(it), snapshot)),
        );
        const placed = await dispatch(given);
        for (const { request, target } of placed.slice(0, 1)) {
          expect(free).toContain(request.head.id);
          expect(verdicts[request.key][snapshot.targets.indexOf(target)]).toBeNull();
        }
        // The free slots may have been reserved for a build that is ahead.
        const acted = placed.length > 0 || snapshot.targets.some(({ reservation }) => reservation);
        expect(acted ? [] : free).toEqual([]);
        expect(lanes.filter((it) => it.head && !explainWait(requestFor(it), snapshot))).toEqual([]);
      }),
      SEEDED,
    ));

  it('no usable slot stays free, except for a policy that the explanation names', async () => {
    const named = new Set();
    const property = fc.asyncProperty(setups, async (setup) => {
      const given = scenario(setup);
      await dispatch(given);
      const { snapshot, lanes, requestFor } = given;
      const { targets, now } = snapshot;
      const running = targets.flatMap(({ running }) => running);
      expect(targets.filter((target) => freeOn(target) < 0)).toEqual([]);
      for (const own of lanes.filter(({ head }) => head)) {
        for (const target of targets.filter((it) => hasRoomFor(it, own))) {
          const reasons = [
            explainWait(requestFor(own), snapshot),
            controllerObjection(target, requestFor(own), snapshot),
          ];
          expect(Object.keys(GROUNDS)).toContain(reasons[0]?.reason);
          const { reason } = reasons[1] ?? reasons[0];
          const facts = { setup, spec: setup.lanes[own.key], lane: own, lanes, target, targets, running, now };
          expect([reason, GROUNDS[reason](facts)]).toEqual([reason, true]);
          named.add(reason);
        }
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 1000 });
    expect(named).toEqual(new Set(Object.keys(GROUNDS)));
  });

  it('a build starts when and where its estimate says, if builds take their usual time', () =>
    fc.assert(
      fc.asyncProperty(setups, async (setup) => {
        const asked = scenario(setup);
        const [request, buildId] = [asked.requestFor(), setup.lanes[0].builds.at(-1)];
        const { start } = await estimateStart(
          buildId,
          request,
          explainWait(request, asked.snapshot),
          asked.snapshot,
          asked.source,
        );
        expect(await startOf(buildId, setup)).toEqual('unknown' in start ? null : start);
      }),
      { ...SEEDED, numRuns: 150 },
    ));
});

/** Lets time pass, and dispatches at every tick of it at which anything can have changed. Null if the build never starts. */
async function startOf(buildId: number, setup) {
  const given = scenario(setup);
  const { snapshot, source } = given;
  const { statsOf } = source;
  const jobStats = new Map();
  source.statsOf = async (jobId) => jobStats.get(jobId) ?? statsOf(jobId);
  const endOf = ({ placedAt, meanMs }) => placedAt + meanMs + 200;
  for (;;) {
    const own = (await dispatch(given)).find(({ attempt }) => attempt.buildId === buildId);
    if (own) return { at: snapshot.now, controller: own.target.controller.name };
    const running = snapshot.targets.flatMap(({ controller: { state }, running }) => (state === 'down' ? [] : running));
    snapshot.now = Math.min((await planRound(snapshot, source)).retryAt, ...running.map(endOf));
    if (snapshot.now === Infinity) return null;
    for (const attempt of running) {
      attempt.starting = false;
      if (endOf(attempt) > snapshot.now) continue;
      const { jobId, controllerId, workspace } = attempt;
      const { meanMs, workspaces } = await source.statsOf(jobId);
      const had = workspaces.find((it) => it.controllerId === controllerId);
      const used = { controllerId, count: Math.max(workspace, had?.count ?? 0) };
      jobStats.set(jobId, { meanMs, workspaces: [used, ...workspaces.filter((it) => it !== had)] });
      snapshot.endAttempt(attempt);
    }
  }
}
