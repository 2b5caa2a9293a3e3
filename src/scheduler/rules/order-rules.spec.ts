import { BLOCK_DOWNSTREAM } from '../../../test/support/order-xml';
import { idOf, scenario, type ScenarioSpec, versionOf } from '../../../test/support/scheduling-scenario';
import { parseXml } from '../../jenkins/job-xml/dom/xml';
import { readJobFacts } from '../../jenkins/job-xml/facts/job-facts';
import { planRound } from '../dispatch/plan-round';
import { explainWait } from '../explain/explain-wait';
import { JobGraph, linksOf } from '../related-jobs/job-graph';

const throttleOf = (fields: object) => ({ own: null, categories: [], takesExecutor: true, ...fields });
const throttled = (fields: object, lane: object = {}) => ({
  order: { own: { throttle: throttleOf(fields) } },
  ...lane,
});
const DB = { categories: ['db'] };
const IN_DB = { throttle: throttleOf(DB) };
const limited = (maxTotal: number, maxPerNode = 0) => ({ own: { maxTotal, maxPerNode } });
const TRIGGER = 'hudson.plugins.parameterizedtrigger';
const ROOMY = { executors: 10 };

/** As `a1 b2`: where the builds of one round go. */
async function placed({ snapshot, source }: ReturnType<typeof scenario>) {
  const { placements } = await planRound(snapshot, source);
  return placements.map(({ target, request }) => target.controller.name + request.head.id).join(' ');
}

describe('a throttle', () => {
  const APP = { job: 'app' };
  it.each<[string | undefined, object, object[], object?]>([
    [undefined, throttled(limited(0)), [APP]],
    [undefined, throttled(limited(2)), [APP, {}]],
    ['throttled', throttled(limited(2)), [APP, APP]],
    ['throttled', throttled(limited(0, 1)), [APP]],
    [undefined, throttled({ ...limited(0, 1), takesExecutor: false }), [APP]],
    ['unknown_throttle', throttled(DB), []],
    ['unknown_throttle', throttled(DB), [], { tenant: 'web' }],
    [undefined, throttled({ ...DB, ...limited(5) }), [IN_DB]],
    [undefined, throttled(DB), [IN_DB], {}],
    ['throttled', throttled(DB), [IN_DB], { maxTotal: 1 }],
    [undefined, throttled(DB), [{ ...IN_DB, tenant: 'web' }, {}], { maxTotal: 1, maxPerNode: 1 }],
    ['throttled', throttled(DB), [IN_DB], { maxPerNode: 1 }],
    [undefined, throttled(DB), [IN_DB], { maxPerNode: 1, perLabel: { arm: 1, large: 2 } }],
    ['throttled', throttled(DB), [IN_DB], { perLabel: { large: 1 } }],
    ['throttled', throttled({ ...limited(0), sameParameters: [] }), [{ ...APP, group: 'ENV=a' }]],
  ])('%#: %s', (expected, lane, runs, category = null) => {
    const { snapshot, requestFor } = scenario({
      fleet: [{ ...ROOMY, labels: ['large'], runs }],
      lanes: [lane],
      categories: category ? [{ name: 'db', ...category }] : [],
    });
    expect(explainWait(requestFor(), snapshot)?.reason).toBe(expected);
  });

  it.each([
    [{ maxTotal: 3 }, 'a1 b2 a3'],
    [{ maxPerNode: 1 }, 'a1 b2'],
  ])('counts what the same round has placed, with %j', async (limits, expected) => {
    const lanes = [throttled(DB, { builds: [1, 3] }), throttled(DB, { job: 'lib', builds: [2, 4] })];
    const setup = scenario({ fleet: [ROOMY, ROOMY], lanes, categories: [{ name: 'db', ...limits }] });
    expect(await placed(setup)).toBe(expected);
  });
});

describe('related jobs', () => {
  const link = (job: string, fallback = null) => ({ job, fallback, threshold: 'SUCCESS' as const });
  const job = (name: string, downstream: string[] = [], upstream: string[] = []) => ({
    id: idOf(name),
    name,
    links: { upstream: upstream.map((it) => link(it)), downstream: downstream.map((it) => link(it)) },
  });
  /** lib → app → deploy, and lib → flow → docs through a Pipeline. x → y → z → x is a ring. */
  const JOBS = [
    job('lib', ['APP', 'flow', 'missing']),
    job('app'),
    job('deploy', [], ['app']),
    { ...job('flow'), links: null },
    job('docs', [], ['flow']),
    job('x', ['y']),
    job('y', ['z']),
    job('z', ['x']),
  ];
  const after = (name: string, id: number, rest = {}) => ({
    job: name,
    builds: [id],
    order: { blockedBy: ['upstream'] },
    ...rest,
  });
  const before = (name: string, id: number) => after(name, id, { order: { blockedBy: ['downstream'] } });
  const plain = (name: string, id: number, rest = {}) => ({ job: name, builds: [id], ...rest });
  const blocked = (patterns: string[], rest = {}) =>
    plain('app', 1, { order: { own: { blocker: { patterns, ...rest } } } });

  function related(spec: ScenarioSpec, expected: string[] = []) {
    const setup = scenario(spec);
    const graph = new JobGraph(JOBS);
    const versions = setup.lanes.map(({ job: { name }, version }) => ({ ...version, jobId: idOf(name) }));
    const byVersion = new Map(versions.map((version) => [version.id, graph.relatedTo(version as never)]));
    setup.snapshot.withRelations({ byVersion, expected: new Set(expected.map(idOf)) });
    return setup;
  }

  it.each<[string, string, object[], string[], string[]?]>([
    ['nothing related builds', 'a1', [after('app', 1)], ['deploy', 'x']],
    ['its upstream job builds', '', [after('app', 1)], ['lib']],
    ['a job further upstream builds', '', [after('deploy', 1)], ['lib']],
    ['a job further downstream builds', '', [before('lib', 1)], ['deploy']],
    ['the way leads through a Pipeline', 'a1', [after('docs', 1)], ['lib', 'flow']],
    ['only its own job builds, in a ring', 'a1', [after('x', 1)], ['x']],
    ['an upstream build waits, though it is newer', 'a2', [after('app', 1), plain('lib', 2)], []],
    ['an upstream build is due', '', [after('deploy', 1)], [], ['app']],
    ['the upstream build is of a disabled job', 'a1', [after('app', 1), plain('lib', 2, { disabled: true })], []],
    ['a chain waits', 'a3', [after('deploy', 1), after('app', 2), plain('lib', 3)], []],
    ['two block each other', 'a1', [after('app', 1), before('lib', 2)], []],
    ['two block each other the other way round', 'a1', [after('app', 2), before('lib', 1)], []],
    ['a ring waits', 'a1', [after('x', 1), after('y', 2), after('z', 3)], []],
    [
      'the upstream build is behind it in its group',
      'a1',
      [after('app', 1, { group: 'g' }), plain('lib', 2, { group: 'g' })],
      [],
    ],
    ['a job that it names builds', '', [blocked(['d.*y'])], ['deploy']],
    ['another job builds', 'a1', [blocked(['d.*y'])], ['docs']],
    ["a pattern can't be applied", '', [blocked(['(d)+'])], ['docs']],
    ['a job that it names waits', 'a1 a2', [blocked(['lib']), plain('lib', 2)], []],
    ['it scans the queue', 'a2', [blocked(['lib', 'app'], { scansQueue: true }), plain('lib', 2)], []],
  ])('when %s, a round places "%s"', async (_, expected, lanes, running, due = []) => {
    const runs = running.map((name) => ({ job: name }));
    expect(await placed(related({ fleet: [{ ...ROOMY, runs }], lanes }, due))).toBe(expected);
  });

  const PARENT = { idleExecutors: 1 };
  it.each<[string, string, ScenarioSpec]>([
    ['its parent has the only slot', 'a1', { fleet: [{ executors: 1, runs: [PARENT] }] }],
    [
      "its parent fills the tenant's cap",
      'a1',
      { fleet: [{ ...ROOMY, runs: [PARENT] }], quotas: { default: { maxRunning: 1 } } },
    ],
    ['there is room for the upstream build', 'a2', { fleet: [{ ...ROOMY, runs: [PARENT] }] }],
  ])(
    'hold a child back only for a build that can start first: when %s, a round places "%s"',
    async (_, expected, spec) => {
      const lanes = [after('app', 1, { start: { awaited: true } }), plain('lib', 2)];
      expect(await placed(related({ ...spec, lanes }))).toBe(expected);
    },
  );

  it('are linked by Parameterized Trigger, as a step or after the build, from within a folder', () => {
    const config = (kind: string, projects: string) =>
      `<configs><${TRIGGER}.${kind}><projects>${projects}</projects></${TRIGGER}.${kind}></configs>`;
    const starts = `<builders><${TRIGGER}.TriggerBuilder>${config('BlockableBuildTriggerConfig', 'test , /top,')}</${TRIGGER}.TriggerBuilder></builders>
      <publishers><${TRIGGER}.BuildTrigger>${config('BuildTriggerConfig', '../ops/Deploy')}</${TRIGGER}.BuildTrigger></publishers>`;
    const version = {
      id: 1,
      jobId: 1,
      facts: readJobFacts(parseXml(`<project>${BLOCK_DOWNSTREAM}${starts}</project>`)),
    } as never;
    const others = ['team/test', 'test', 'top', 'ops/deploy'].map((name) => job(name));
    const graph = new JobGraph([{ id: 1, name: 'team/lib', links: linksOf(version, 'team/lib') }, ...others]);
    expect(
      graph
        .relatedTo(version)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['ops/deploy', 'team/test', 'top']);
  });

  it('keep a build only off their own controller at the node level', async () => {
    const fleet = [{ ...ROOMY, runs: [{ job: 'lib' }] }, { runs: [{}] }];
    const setup = related({ fleet, lanes: [blocked(['lib'], { perNode: true })] });
    expect([[...setup.snapshot.relations.byVersion.keys()], await placed(setup)]).toEqual([[versionOf('app')], 'b1']);
  });
});
