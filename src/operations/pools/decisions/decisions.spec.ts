import { scenario, type ScenarioSpec } from '../../../../test/support/scheduling-scenario';
import { FleetSnapshot } from '../../../scheduler/snapshot/fleet-snapshot';
import { podManifestOf, templateInput } from '../kubernetes/pod-template';
import { PoolSettings } from '../pool-settings';
import { nextPodAction } from './pod-action';
import { demandOnPools } from './pool-demand';
import { allowedStartsOf, sizingOf } from './pool-sizing';

const NOW = 1_000_000_000;
const ago = (seconds: number) => new Date(NOW - seconds * 1000);
const UP = { state: 'up', otherLoad: 0 };
const drainedFor = (drainCause: string, controller = {}) => ({
  drainCause,
  joined: { ...UP, drained: true, drain: { by: 'pool ci' }, ...controller },
});

const memberOf = (rest = {}, name = 'a') =>
  ({
    name,
    pool: 'ci',
    revision: 'r',
    uid: 'u',
    createdAt: ago(100),
    readyAt: ago(90),
    joined: UP,
    builds: 0,
    pendingTransfers: 0,
    incompleteTransfers: 0,
    ...rest,
  }) as never;

/** Starting, idle, busy, unavailable, full, kept by an operator, draining, leaving, and outdated ones that are idle or starting. */
const KINDS = {
  s: { readyAt: null, joined: undefined },
  i: {},
  b: { builds: 1 },
  u: { joined: { state: 'down' } },
  f: { joined: { ...UP, diskFull: true } },
  k: { joined: { ...UP, drained: true, drain: { by: 'default/me' } } },
  d: { builds: 1, ...drainedFor('surplus') },
  l: { joined: { state: 'down', gone: 'its pod was deleted' } },
  O: { revision: 'old' },
  S: { revision: 'old', readyAt: null, joined: undefined },
};

const poolOf = ({ pods = '', labels = [], ...rest } = {}) =>
  ({
    name: 'ci',
    revision: 'r',
    min: 0,
    spare: 0,
    max: 5,
    idleTimeout: 60,
    startTimeout: 600,
    failedStarts: 0,
    executors: 2,
    tenants: null,
    sharing: new Set(['default']),
    capabilities: { labels, languages: [], tools: {} },
    ...rest,
    members: Array.from(pods, (kind, index) => memberOf(KINDS[kind], `${kind}${index}`)),
  }) as never;

describe("a pool's size", () => {
  it.each([
    ['stays at zero', {}, {}, ''],
    ['grows by what builds need', {}, { more: 3 }, '+3'],
    ['stops at max', { pods: 'bbd' }, { more: 9 }, '+2'],
    ["doesn't count a pod that is being taken away", { pods: 'l', max: 1 }, { more: 1 }, '+1'],
    ['fills up to min, without one that is unavailable', { pods: 'bsu', min: 3 }, {}, '+1'],
    ['adds a spare beside what builds need', { pods: 's', spare: 1 }, { more: 1, used: ['s0'] }, '+2'],
    ['counts a starting pod as spare', { pods: 'bs', spare: 1 }, {}, ''],
    ['keeps a pod that was used lately', { pods: 'i' }, { idle: 59 }, ''],
    ['drains idle pods down to its spare', { pods: 'biii', spare: 1 }, {}, 'i1 i2'],
    ['drains idle pods down to min', { pods: 'bii', min: 2 }, {}, 'i1'],
    ['keeps a ready spare rather than a starting one', { pods: 'is', spare: 1 }, {}, ''],
    ['keeps an idle pod that a build is about to take', { pods: 'i' }, { used: ['i0'] }, ''],
    ['sheds the cheapest pods when max is lowered', { pods: 'bis', max: 1 }, {}, '-s2 i1'],
    ['sheds a pod that an operator has drained last', { pods: 'kb', max: 1 }, {}, 'b1'],
    [
      "gives up a pod that can't take builds, but not one that an operator has drained",
      { pods: 'fk', min: 2, max: 2 },
      {},
      'f0',
    ],
    ['gives that pod time to recover', { pods: 'f' }, { idle: 59 }, ''],
    ['sheds all when it is closing', { pods: 'bd', closing: true }, { more: 1 }, 'b0'],
    ['replaces one outdated pod', { pods: 'OO', min: 2 }, {}, 'O0'],
    ['replaces none while one starts', { pods: 'Os', min: 2 }, {}, ''],
    ['withdraws a starting pod of an old template', { pods: 'OS', min: 2 }, {}, '-S1'],
    ['waits out its backoff', { failedStarts: 3, failedAt: ago(39) }, { more: 3 }, ''],
    ['then tries one pod', { failedStarts: 3, failedAt: ago(40) }, { more: 3 }, '+1'],
    ['and no second beside it', { pods: 's', failedStarts: 3, failedAt: ago(40) }, { more: 3 }, ''],
    ['backs off for ten minutes at most', { failedStarts: 2000, failedAt: ago(600) }, { more: 1 }, '+1'],
  ])('%s', (_, given, { more = 0, used = [], idle = 60 }: Record<string, never>, expected) => {
    const pool = poolOf(given);
    const { add, withdraw, drain } = sizingOf(
      pool,
      { more, used: new Set(used) },
      allowedStartsOf(pool, NOW, 10_000),
      () => idle * 1000,
    );
    const steps = [
      add && `+${add}`,
      ...withdraw.map(({ name }) => `-${name}`),
      ...drain.map(({ member }) => member.name),
    ];
    expect(steps.filter(Boolean).join(' ')).toBe(expected);
  });
});

describe("a pod's next action", () => {
  const [running, stopping, ended] = [{}, { deleted: true, loss: 'was deleted' }, { ended: true, loss: 'has ended' }];
  const lost = { state: 'down', gone: 'its pod was deleted', downSince: ago(1) };
  it.each([
    ['may still be made', { ...KINDS.s, uid: null, createdAt: ago(14) }, undefined, undefined],
    ['was never made', { ...KINDS.s, uid: null, createdAt: ago(15) }, undefined, 'retire'],
    ['is starting', KINDS.s, running, undefined],
    ['has come up', { readyAt: null }, running, 'markReady'],
    ['never joined', { ...KINDS.s, createdAt: ago(600) }, running, 'fail'],
    ["joined, and can't be reached", { ...KINDS.u, readyAt: null, createdAt: ago(600) }, running, 'fail'],
    ['ended before it joined', KINDS.s, ended, 'fail'],
    ['was deleted before it joined', KINDS.s, stopping, 'fail'],
    ['joined, and ended before it was ready', { readyAt: null, joined: { ...lost, downSince: ago(3) } }, ended, 'fail'],
    ['is being stopped', {}, stopping, 'markGone'],
    ['has vanished', {}, undefined, 'markGone'],
    ['is being stopped under a build', { joined: lost, builds: 1 }, stopping, undefined],
    ['has vanished under a build', { joined: lost, builds: 1 }, undefined, 'closeAttempts'],
    ['was lost a while ago', { joined: { ...lost, downSince: ago(3) } }, stopping, 'retire'],
    ['was removed from the fleet', { joined: undefined }, running, 'retire'],
    ['has long been down', { joined: { state: 'down', downSince: ago(600) } }, running, 'retire'],
    [
      'has long been down with a build',
      { joined: { state: 'down', downSince: ago(600) }, builds: 1 },
      running,
      undefined,
    ],
    ['is drained and empty', drainedFor('idle'), running, 'retireIfEmpty'],
    ['is drained, with artifacts to copy', { ...drainedFor('surplus'), pendingTransfers: 1 }, running, undefined],
    ['is drained, and runs something of its own', drainedFor('surplus', { otherLoad: 1 }), running, undefined],
    ['got a build as it was drained', { ...drainedFor('idle'), builds: 1 }, running, 'resume'],
    ['has a build, and was drained as surplus', { ...drainedFor('surplus'), builds: 1 }, running, undefined],
    [
      'was drained by an operator',
      { joined: { ...UP, drained: true, drain: { by: 'default/me' } } },
      running,
      undefined,
    ],
  ])('when it %s', (_, member, pod, kind) =>
    expect(nextPodAction(memberOf(member), pod as never, poolOf(), NOW)?.kind).toBe(kind),
  );
});

describe('what builds need of pools', () => {
  const builds = [1, 2, 3, 4, 5];
  it.each<[string, ScenarioSpec, object[], number[]]>([
    ['a pod for each two', { fleet: [], lanes: [{ builds }] }, [{}], [3]],
    ['less what the fleet has free', { lanes: [{ builds }] }, [{}], [2]],
    ['also on a controller that missed one poll', { fleet: [{ state: 'suspect' }], lanes: [{ builds }] }, [{}], [2]],
    ['less what is starting', { fleet: [], lanes: [{ builds }] }, [{ pods: 'ss' }], [1]],
    [
      'by the executors that pods turned out to have',
      { fleet: [], lanes: [{ builds }] },
      [{ learned: { executors: 8 } }],
      [1],
    ],
    [
      'whatever the limit on starts',
      { fleet: [], lanes: [{ builds }], settings: { maxStarting: 1 } },
      [{ executors: 5 }],
      [1],
    ],
    ['of the next pool when one is full', { fleet: [], lanes: [{ builds }] }, [{ max: 1 }, {}], [1, 2]],
    ['of the pool that fits', { fleet: [], lanes: [{ builds, labels: 'arm' }] }, [{}, { labels: ['arm'] }], [0, 3]],
    ['one pod for a job that runs one at a time', { fleet: [], lanes: [{ builds, concurrent: false }] }, [{}], [1]],
    ["as far as a group's limit", { fleet: [], lanes: [{ builds, group: 'g', limit: 3 }] }, [{}], [2]],
    ["as far as a tenant's cap", { fleet: [], lanes: [{ builds }], quotas: { default: { maxRunning: 2 } } }, [{}], [1]],
    ['none while paused', { fleet: [], lanes: [{ builds }], pauses: [{}] }, [{}], [0]],
    ["none for a tenant that doesn't share", { fleet: [], lanes: [{ builds, tenant: 'apart' }] }, [{}], [0]],
    ["none of another tenant's pool", { fleet: [], lanes: [{ builds }] }, [{ tenants: ['other'] }], [0]],
    ['none that are too small', { fleet: [], lanes: [{ builds, slots: 3 }] }, [{}], [0]],
    [
      'none that lack a plugin',
      { fleet: [], lanes: [{ builds, plugins: ['git'] }] },
      [{ learned: { plugins: {} } }],
      [0],
    ],
  ])('%s', async (_, given, specs, expected) => {
    const { snapshot, lanes, source } = scenario(given);
    const demands = await demandOnPools(specs.map(poolOf), (pool) => allowedStartsOf(pool, NOW, 1), {
      fleet: snapshot.targets.map(({ controller }) => controller),
      lanes: lanes as never,
      source,
      snapshotOf: (controllers) => new FleetSnapshot(snapshot.now, snapshot.config, controllers),
    });
    expect([...demands.values()].map(({ more }) => more)).toEqual(expected);
  });
});

describe('a template', () => {
  const yaml = 'spec:\n  containers:\n    - name: jenkins\n      image: j\n';
  const faultIn = (text: string) =>
    templateInput.safeParse(text).error?.issues.map(({ path, message }) => `${path.join('.')} ${message}`.trim());

  it.each([
    `\ufeff${yaml}`,
    `\ufeff\r\n \t\n${yaml}`,
    yaml.replaceAll('\n', '\r\n'),
    `\n---\n${yaml}---\n`,
    `kind: Pod\nmetadata: { name: x }\n${yaml}status: {}\n`,
    'metadata: { x: &base { image: j } }\nspec: { containers: [{ <<: *base, name: jenkins }] }',
  ])('is the same as %j', (text) => expect(templateInput.parse(text)).toEqual(templateInput.parse(yaml)));

  it.each([
    [`${yaml}      env: [{ name: GO, value: 1.20 }]`, 'spec.containers.0.env.0.value must be text'],
    [`kind: Deployment\n${yaml}`, 'kind must be Pod'],
    [`metadata: { labels: { jenkins-scheduler/pool: x } }\n${yaml}`, 'to the scheduler'],
    [`${yaml}---\n${yaml}`, 'must hold one pod'],
    [`${yaml}\tbad: hush`, '(line 5)'],
    [`\n\n${yaml}\tbad: hush`, '(line 7). Indent with spaces'],
    [`\`\`\`yaml\n${yaml}\`\`\`\n`, "Take out Markdown's"],
    [`metadata:\n  labels:\n    team:\u00a0web\n${yaml}`, 'no-break or full-width space on line 3'],
    [`${yaml}      args: *nowhere`, 'is not valid YAML'],
    ['x'.repeat(100_001), 'over the limit'],
  ])('is refused (%#)', (text, words) => expect(faultIn(text)).toEqual([expect.stringContaining(words)]));

  it('keeps a date as it was written', () => {
    const { metadata } = templateInput.parse(`metadata: { labels: { day: 2024-01-01 } }\n${yaml}`);
    expect(metadata.labels).toEqual({ day: '2024-01-01' });
  });

  it("may give the controller's address, but not its name or token", () => {
    const env = ['JSCHED_CONTROLLER_URL', 'JSCHED_CONTROLLER_NAME', 'JSCHED_ENROLMENT_TOKEN_FILE'].map((name) => ({
      name,
      value: 'own',
    }));
    const containers = [
      { name: 'proxy', image: 'p' },
      { name: 'jenkins', image: 'j', env },
    ];
    const identity = {
      installation: 'i',
      pool: 'ci',
      name: 'ci-1-x',
      controller: 'ci-1',
      token: 't',
      schedulerUrl: 'u',
    };
    const values = [{ name: 'JSCHED_POD_IP' }, ...['u', 'own', 'ci-1', 't', ' '].map((value) => ({ value }))];
    expect(podManifestOf(templateInput.parse({ spec: { containers } }), identity)).toMatchObject({
      spec: { containers: [expect.not.objectContaining({ env: expect.anything() }), { env: values }] },
    });
  });
});

it.each([
  [{ JSCHED_POOL_KUBECONFIG: 'file' }, 'needs JSCHED_POOL_NAMESPACE'],
  [{ JSCHED_POOL_NAMESPACE: 'ci' }, 'needs JSCHED_POOL_KUBECONFIG'],
  [{ JSCHED_POOL_NAMESPACE: 'ci', JSCHED_POOL_KUBECONFIG: 'file' }, 'needs JSCHED_POOL_SCHEDULER_URL'],
  [{ JSCHED_POOL_NAMESPACE: '../x' }, "must be a namespace's name"],
])('refuses the settings %j', (environment, words) => expect(() => new PoolSettings(environment)).toThrow(words));
