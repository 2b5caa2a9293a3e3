import { idOf, NOW, scenario, type ScenarioSpec, versionOf } from '../../../test/support/scheduling-scenario';
import { planRound } from '../dispatch/plan-round';
import { controllerObjection, explainWait } from '../explain/explain-wait';

const APP = versionOf('app');
const LONG = { mean: 1800 };
const HAS = {
  plugins: null,
  inventory: { credentials: { '': ['git'], Team: ['deploy'] }, installations: [{ kind: 'maven', name: 'M3' }] },
};
const ROOMY = { lockShare: 1 };

const backoff = (versionId: number, inMs: number) => ({
  backoffs: [{ versionId, until: new Date(NOW + inMs), reason: 'why' }],
});

function reasonOf(setup: ScenarioSpec) {
  const { snapshot, requestFor } = scenario(setup);
  return explainWait(requestFor(), snapshot)?.reason;
}

function objectionsOf(setup: ScenarioSpec) {
  const { snapshot, requestFor } = scenario(setup);
  return snapshot.targets.map((target) => controllerObjection(target, requestFor(), snapshot)?.reason);
}

async function placementOf(setup: ScenarioSpec) {
  const { snapshot, source } = scenario(setup);
  return (await planRound(snapshot, source)).placements[0];
}

describe('filters', () => {
  it.each([
    [undefined, {}, {}],
    ['no_match', {}, { labels: 'arm' }],
    ['other_tenants', { tenants: ['web'] }, {}],
    [undefined, { tenants: ['web'] }, { tenant: 'web' }],
    ['other_tenants', {}, { tenant: 'apart' }],
    [undefined, { tenants: ['apart'] }, { tenant: 'apart' }],
    ['missing_plugin', {}, { plugins: ['git'] }],
    ['missing_plugin', {}, { job: 'team/app' }],
    [undefined, { plugins: null }, { plugins: ['git'] }],
    ['missing_credential', HAS, { found: { credentials: ['git', 'deploy'] } }],
    ['missing_credential', HAS, { found: { credentials: ['deploy'] }, job: 'teams/app' }],
    [undefined, HAS, { found: { credentials: ['git', 'deploy'] }, job: 'team/web/app' }],
    [undefined, HAS, { found: { credentials: ['deploy'] }, uses: { ignore: ['deploy'] } }],
    ['missing_credential', HAS, { uses: { credentials: ['Git'] } }],
    [undefined, { inventory: null }, { uses: { credentials: ['any'], installations: ['any'] } }],
    ['missing_installation', HAS, { found: { installations: [{ kind: 'jdk', name: 'M3' }] } }],
    [undefined, HAS, { found: { installations: [{ kind: 'maven', name: 'M3' }] } }],
    [undefined, HAS, { uses: { installations: ['M3'] } }],
    [undefined, HAS, { found: { credentials: ['KEY'] }, parameters: [{ name: 'KEY' }] }],
    ['disk_full', { diskFull: true }, {}],
    ['too_few_slots', {}, { slots: 3 }],
    ['controller_down', { state: 'suspect' }, {}],
    ['controller_down', { state: 'down', executors: 0, version: null }, {}],
    ['drained', { drained: true }, {}],
    ['controller_paused', { paused: 'in quiet-down' }, {}],
    ['kept_out', backoff(0, 1), {}],
    ['kept_out', backoff(APP, 1), {}],
    [undefined, backoff(APP + 1, 1), {}],
    [undefined, backoff(0, 0), {}],
    ['other_version', { runs: [{ job: 'app', versionId: 1, readsCopy: true }] }, {}],
    ['other_version', { runs: [{ job: 'APP' }] }, {}],
    [undefined, { runs: [{ job: 'app', versionId: 1 }] }, {}],
    [undefined, { runs: [{ job: 'app', readsCopy: true }] }, {}],
    ['no_free_slot', { otherLoad: 1, runs: [{}] }, {}],
    ['no_free_slot', { runs: [{}] }, { slots: 2 }],
  ])('give the reason %s (%#)', (reason, controller, lane) =>
    expect(reasonOf({ fleet: [controller], lanes: [lane] })).toBe(reason),
  );

  it.each([
    ['start_limit', [{ ago: 0.5 }, { ago: 0.9 }]],
    [undefined, [{ ago: 0.5 }, { ago: 1 }]],
    ['start_limit', [{ ago: 0 }, { ago: 9, starting: true }]],
    [undefined, [{ ago: 0 }, { ago: 10, starting: true }]],
  ])('bound the starts on a controller: %s (%#)', (reason, runs) =>
    expect(reasonOf({ fleet: [{ executors: 9, runs }], settings: { maxStarting: 2 } })).toBe(reason),
  );
});

describe('gates', () => {
  const afterBuild7 = { start: { after: { id: 7, jobId: idOf('other'), attempt: 1, results: [] } } };
  const inProd = (limit = 1) => ({ group: 'prod', limit });

  it.each([
    ['held', { lanes: [{ held: true }] }],
    ['upstream_build_ending', { fleet: [{}, { runs: [{ buildId: 7 }] }], lanes: [afterBuild7] }],
    [undefined, { fleet: [{}, { runs: [{ buildId: 6 }] }], lanes: [afterBuild7] }],
    ['job_disabled', { lanes: [{ disabled: true }] }],
    ['job_running', { fleet: [{}, { runs: [{ job: 'app' }] }], lanes: [{ concurrent: false }] }],
    ['paused', { pauses: [{}] }],
    ['paused', { pauses: [{ tenant: 'default' }] }],
    ['paused', { pauses: [{ tenant: 'default', job: 'app' }] }],
    [undefined, { pauses: [{ tenant: 'web' }, { tenant: 'default', job: 'other' }] }],
    ['no_match', { pauses: [{}], lanes: [{ labels: 'arm' }] }],
    ['tenant_cap', { fleet: [{}, { runs: [{}] }], quotas: { default: { maxRunning: 1 } } }],
    [undefined, { fleet: [{ runs: [{ tenant: 'web' }] }], quotas: { default: { maxRunning: 1 } } }],
    ['group_full', { fleet: [{}, { runs: [inProd()] }], lanes: [inProd()] }],
    [undefined, { fleet: [{ runs: [inProd(2)] }], lanes: [inProd(2)] }],
    ['group_full', { fleet: [{ runs: [inProd(1)] }], lanes: [inProd(2)] }],
    [undefined, { fleet: [{ runs: [{ group: 'test' }] }], lanes: [inProd()] }],
    ['group_order', { lanes: [{ ...inProd(2), builds: [2], priority: 9 }, inProd(2)] }],
  ])('give the reason %s (%#)', (reason, setup) => expect(reasonOf(setup)).toBe(reason));
});

describe('making way', () => {
  const ARM = { labels: ['arm'], executors: 1, runs: [{ tenant: 'web', mean: 80 }] };
  const capped = { default: { maxRunning: 1 } };

  it.each([
    ['making_way', {}, {}, capped],
    [undefined, {}, {}, { default: { maxRunning: 2 } }],
    [undefined, {}, { waited: 299 }, capped],
    ['making_way', {}, { builds: [8], priority: 9 }, capped],
    [undefined, {}, { builds: [8] }, capped],
    [undefined, {}, { priority: 3 }, capped],
    [undefined, {}, { disabled: true }, capped],
    [undefined, {}, { labels: 'mips' }, capped],
    [undefined, { mean: 59 }, {}, capped],
    ['making_way', { concurrent: false }, { job: 'app', concurrent: false }, {}],
  ])('keeps the last place for a build that was overtaken: %s (%#)', (reason, own, other, quotas) => {
    const lanes = [
      { builds: [9], ...own },
      { job: 'firmware', labels: 'arm', waited: 300, ...other },
    ];
    expect(reasonOf({ fleet: [ARM, { ran: [{ job: 'app', buildId: 7 }] }], lanes, quotas })).toBe(reason);
  });

  it.each([
    ['making_way', {}, true],
    [undefined, {}, false],
    [undefined, { priority: 4 }, true],
    ['making_way', { priority: 4, waited: 300 }, true],
    ['making_way', { priority: 6, builds: [10] }, true],
    [undefined, { builds: [10] }, true],
    [undefined, { labels: 'arm' }, true],
  ])('clears a copy for a version that is ahead: %s (%#)', (reason, other, readsCopy) => {
    const lanes = [{ builds: [9] }, { version: 1, ...other }];
    expect(reasonOf({ fleet: [{ runs: [{ job: 'app', readsCopy }] }], lanes })).toBe(reason);
  });
});

describe('affinity', () => {
  const FULL = { runs: [{}, {}] };
  const waits = { policy: { affinityWait: 30 } };
  const sticks = { policy: { affinity: 'stick' } };

  it.each([
    ['does not wait by default', FULL, {}, undefined],
    ['waits the stated time', FULL, { ...waits, waited: 29 }, 'awaiting_workspace'],
    ['waits no longer', FULL, { ...waits, waited: 30 }, undefined],
    ['does not wait for a first build', FULL, { ...waits, warm: '' }, undefined],
    ['does not wait for a controller that is down', { state: 'down' }, waits, undefined],
    ['does not wait when it is off', FULL, { policy: { affinity: 'off', affinityWait: 30 } }, undefined],
    ['sticks', FULL, { ...sticks, waited: 1e6 }, 'sticks_elsewhere'],
    ['sticks through a missed heartbeat', { state: 'suspect' }, sticks, 'sticks_elsewhere'],
    ['sticks to where its first build runs', { runs: [{ job: 'app' }] }, { ...sticks, warm: '' }, 'sticks_elsewhere'],
    ['moves on from a controller that is down', { state: 'down' }, sticks, undefined],
    ['moves on from a drained one', { drained: true }, sticks, undefined],
    ['moves on from one that no longer fits', { labels: ['arm'] }, { ...sticks, labels: '!arm' }, undefined],
  ])('%s', (_, home, lane, objectionOfOther) =>
    expect(objectionsOf({ fleet: [home, {}], lanes: [{ warm: 'a', ...lane }] })[1]).toBe(objectionOfOther),
  );

  it("takes the fleet's setting unless the job has its own", () => {
    const setup = { fleet: [{}, {}], settings: { affinity: 'stick' } };
    expect(objectionsOf({ ...setup, lanes: [{ warm: 'a' }] })).toEqual([undefined, 'sticks_elsewhere']);
    expect(objectionsOf({ ...setup, lanes: [{ warm: 'a', policy: { affinity: 'prefer' } }] })[1]).toBeUndefined();
  });
});

describe('scores', () => {
  const BUSY = { runs: [{}] };

  it.each([
    ['the idler', [BUSY, { executors: 8, runs: [{}] }], {}, 'b was the least busy'],
    ['the first of equals', [{}, {}], {}, 'a was the first of 2 equal controllers'],
    ['a busy one over one that failed lately', [backoff(APP, -1000), BUSY], { warm: 'a' }, 'b had not failed'],
    ['one that failed long ago', [backoff(APP, -700_000), BUSY], {}, 'a was the least busy'],
    [
      'one that an operation is not about to drain',
      [{ awaitsMaintenance: true }, BUSY],
      { warm: 'a' },
      'b was not about to be drained',
    ],
    ['a warm one over an idle one', [{}, BUSY], { warm: 'b' }, "b had the job's workspace"],
    ['an idle one where affinity is off', [{}, BUSY], { warm: 'b', policy: { affinity: 'off' } }, 'a was the least'],
    ['an idle one when the workspace is in use', [{}, { runs: [{ job: 'app' }] }], { warm: 'b' }, 'a was the least'],
    ['the most free slots for a long build', [{}, { executors: 4, ...BUSY }], { ...LONG, warm: 'a' }, 'b had the most'],
  ])('prefer %s', async (_, fleet, lane, words) =>
    expect((await placementOf({ fleet, lanes: [lane] })).explanation.slice(0, words.length)).toBe(words),
  );

  it('leave a controller to the builds that have no other', async () => {
    const lanes = [{}, { job: 'firmware', labels: 'arm', builds: [2] }];
    expect((await placementOf({ fleet: [{ labels: ['arm'] }, BUSY], lanes })).explanation).toBe(
      'b was the least needed by other waiting builds',
    );
  });
});

describe('locks', () => {
  const LOCKED = { runs: [{ locks: true }] };

  it.each([
    [true, [{}], LONG, ROOMY],
    [false, [{}], { mean: 1799 }, ROOMY],
    [false, [{}], {}, ROOMY],
    [true, [{}], { mean: 60, policy: { longAfter: 60 } }, ROOMY],
    [false, [{}], { ...LONG, policy: { longAfter: 'never' } }, ROOMY],
    [true, [{}, {}, {}, {}], LONG, {}],
    [false, [{}, {}, {}], LONG, {}],
    [false, [{}, {}, {}, LOCKED], LONG, {}],
    [false, [{}, {}, {}, { state: 'down' }], LONG, {}],
  ])('are taken: %s (%#)', async (locks, fleet, lane, settings) =>
    expect((await placementOf({ fleet, lanes: [lane], settings })).attempt.locks).toBe(locks),
  );

  it("follow the fleet's threshold for a tenant with a cap", async () => {
    const lanes = [{ mean: 60, policy: { longAfter: 1 } }];
    expect((await placementOf({ lanes, settings: ROOMY, quotas: { default: { maxRunning: 1 } } })).attempt.locks).toBe(
      false,
    );
  });

  it('keep other builds out, the oldest first when the fleet has shrunk', () => {
    const fleet = [{ runs: [{ locks: true, ago: 5 }] }, LOCKED, {}, {}];
    expect(objectionsOf({ fleet, settings: ROOMY })).toEqual(['locked', 'locked', undefined, undefined]);
    expect(objectionsOf({ fleet })).toEqual([undefined, 'locked', undefined, undefined]);
  });
});

describe('reserved slots', () => {
  const reservation = {
    buildId: 99,
    jobId: idOf('app'),
    tenant: 'default',
    slots: 2,
    priority: 5,
    since: NOW,
    ageing: 300,
  };
  const runs = [{ ago: 20, mean: 80, tenant: 'web' }];

  it.each([
    ['tenant_cap', {}, { maxRunning: 1 }],
    [undefined, { priority: 6 }, { maxRunning: 1 }],
    ['job_running', { concurrent: false }, {}],
  ])('count as a running build: %s (%#)', (reason, lane, quota) =>
    expect(reasonOf({ fleet: [{ reservation, runs }, {}], lanes: [lane], quotas: { default: quota } })).toBe(reason),
  );

  it.each([
    ['are kept from a build of unknown length', {}, {}, 'reserved'],
    ['are kept from one that would delay their use', {}, { mean: 61 }, 'reserved'],
    ['are lent to one that ends in time', {}, { mean: 59 }, undefined],
    ['are not lent on a guess', { runs: [{}] }, { mean: 1 }, 'reserved'],
    ['leave the rest free', { executors: 4 }, {}, undefined],
    ['go to a higher priority', {}, { priority: 6 }, undefined],
    [
      'stay once the wait makes up for that',
      { reservation: { ...reservation, since: 0 } },
      { priority: 9 },
      'reserved',
    ],
  ])('%s', (_, controller, lane, reason) =>
    expect(reasonOf({ fleet: [{ reservation, runs, ...controller }], lanes: [lane] })).toBe(reason),
  );
});
