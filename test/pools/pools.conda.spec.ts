import { ArtifactStore } from '../../src/builds/artifacts/store/artifact-store';
import { StoreUnavailable } from '../../src/builds/artifacts/store/store-backend';
import { Installation } from '../../src/platform/database/installation';
import { alertOf, jobArchiving, QUICK_RETRIES, textOf, transferIs } from '../artifacts/stage';
import { Cli } from '../cli/jsched';
import { findingsOf } from '../doctor/helpers';
import { alertIs, alertsOf, auditOf, has } from '../maintenance/helpers';
import { alerted } from '../restore/helpers';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { AT_ONCE, FOR_LONG, freestyle, parameters, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { eventually, until } from '../support/until';
import { podsThat, startWithPools } from './helpers';

const times = <T>(count: number, make: () => Promise<T>) => Promise.all(Array.from({ length: count }, make));

describe('a pool', () => {
  it('goes from 0 to 5 to 0 under a burst, and loses no build', async () => {
    const { api, kubelet, savePool, poolIs } = await startWithPools();
    await api.put('/fleet', { requireApproval: true }).expect(200);
    await savePool({ max: 5, capabilities: { labels: ['linux'], tools: { jdk: '17' } } });
    kubelet.holdsStarts = true;
    const requires = { labels: 'linux', tools: { jdk: '17' } };
    const builds = await times(40, () => api.submit('sleeper', { parameters: { T: 0.5 }, requires }));
    const unfit = await api.submit('sleeper', { ...AT_ONCE, requires: { labels: 'windows' } });
    const waiting = { reason: 'controller_starting', message: 'a controller is starting for it in the pool ci' };
    await api.reaches(builds[0], { waiting });
    expect(await api.why(builds[39])).toMatchObject({ waiting });
    await api.reaches(unfit, { waiting: { reason: 'no_match', message: 'no controller has the label windows' } });
    await alertIs(api, 'build.no_fit', { detail: has(`Build ${unfit.id} has waited`) });
    await poolIs(podsThat('starting', 'starting', 'starting', 'starting', 'starting'));
    expect((await api.get('/metrics')).text).toContain('jsched_pool_pods{pool="ci",state="starting"} 5');

    kubelet.release();
    const ended = await Promise.all(builds.map(({ id }) => api.read(`/builds/${id}?wait=50`)));
    for (const build of ended) expect(build).toMatchObject({ status: 'succeeded', attempts: [{}] });
    const names = new Set(ended.map(({ attempts }) => attempts[0].controller));
    expect(names).toEqual(new Set(['ci-1', 'ci-2', 'ci-3', 'ci-4', 'ci-5']));

    await poolIs({ pods: [] });
    await until(() => kubelet.present.length === 0);
    const pods = [...kubelet.pods.values()];
    expect(pods.map(({ cutOff }) => cutOff)).toEqual([0, 0, 0, 0, 0]);
    expect(pods.flatMap(({ jenkins }) => jenkins.executions)).toHaveLength(40);
    expect([(await api.read('/controllers')).items, await alertsOf(api, 'controller.down')]).toEqual([[], []]);
    expect(await api.log(builds[0])).toContain('Finished: SUCCESS');
  });

  it('keeps its least and its spare pods, and drains a busy one before it goes', async () => {
    const { api, kubelet, savePool, poolIs, templateOf } = await startWithPools();
    const template = templateOf({ env: [{ name: 'EXECUTORS', value: '1' }] });
    await savePool({ min: 1, spare: 1, max: 4, template });
    await poolIs(podsThat('idle'));
    const build = await api.running(await api.submit('sleeper', FOR_LONG));
    await poolIs(podsThat('busy', 'idle'));

    await api.delete('/pools/ci').expect(204);
    await poolIs({ closing: true, ...podsThat('draining') });
    await api.controllerIs('ci-1', { pool: 'ci', drain: { by: 'pool ci' }, builds: 1 });
    expect(await api.cancel(build)).toMatchObject({ status: 'aborted', attempts: [{ status: 'aborted' }] });
    await until(async () => (await api.get('/pools/ci')).status === 404 && kubelet.present.length === 0);
    expect([...kubelet.pods.values()].map(({ cutOff }) => cutOff)).toEqual([0, 0]);
  });

  it('starts no pod for builds that another would not help', async () => {
    const { api, kubelet, savePool, poolIs } = await startWithPools();
    await savePool({ max: 5, idleTimeout: 600 });
    await api.saveJob('serial', freestyle('sleep $T', parameters('T')));
    await api.saveJob('plugged', freestyle('true', '<scm class="x.Y" plugin="absent@1"/>'));
    await times(4, () => api.submit('serial', FOR_LONG));
    await poolIs(podsThat('busy'));
    const lacking = await api.submit('plugged');
    await api.waitsFor(lacking, 'missing_plugin');
    // The pod of another pool proves that the reconciler has run since the builds were submitted.
    await savePool({ min: 1, max: 1, idleTimeout: 600, tenants: ['nobody'] }, 'later');
    await poolIs(podsThat('idle'), 'later');
    expect([...kubelet.pods.keys()]).toEqual([has('ci-1-'), has('later-1-')]);
  });

  it('replaces its pods one by one for a new template, and stops at one that fails', async () => {
    const { kubelet, savePool, poolIs, templateOf } = await startWithPools();
    const size = { min: 2, max: 2, startTimeout: 600 };
    await savePool(size);
    await poolIs(podsThat('idle', 'idle'));
    await savePool({ ...size, template: templateOf({ image: 'missing' }) });
    const stuck = { state: 'starting', outdated: false, note: has('ImagePullBackOff') };
    await poolIs({ pods: [{ state: 'idle', outdated: true }, stuck] });
    await savePool({ ...size, template: templateOf({ image: 'jenkins:2' }) });
    const fresh = { state: 'idle', outdated: false };
    await poolIs({ pods: [fresh, fresh] });
    expect([kubelet.peak, kubelet.pods.size]).toEqual([2, 5]);
  });
});

it('never hands a pod that one tenant has used to another', async () => {
  const { api, savePool } = await startWithPools();
  await savePool({ min: 1, max: 1, tenants: ['default'] });
  await api.running(await api.submit('sleeper', FOR_LONG));
  const other = await api.as('other', 'admin');
  await other.saveJob('theirs', sleeper());
  await savePool({ min: 1, max: 2, tenants: ['other'] });
  expect(await other.run('theirs', AT_ONCE)).toMatchObject({ attempts: [{ controller: 'ci-2' }] });
  await eventually(async () =>
    expect(await api.read('/controllers/ci-1')).toMatchObject({ tenants: [], drained: true }),
  );
});

describe('a pod that is taken away', () => {
  it('is a controller down at once, while it still answers', async () => {
    const { api, kubernetes, kubelet, pods, savePool, poolIs } = await startWithPools();
    await api.saveJob('once', sleeper(), { onLoss: 'never' });
    await savePool({ max: 1 });
    const [again, once] = await Promise.all(['sleeper', 'once'].map((job) => api.submit(job, FOR_LONG)));
    await Promise.all([again, once].map(api.running));
    const [name] = kubelet.present;
    kubelet.holdsStops = true;
    await kubernetes.call('POST', `${pods}/${name}/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
    });

    await api.controllerIs('ci-1', { state: 'down', problem: has('its pod was evicted') });
    await api.reaches(again, { status: 'running', attempts: [{ status: 'lost' }, { controller: 'ci-2' }] });
    await alertIs(api, 'controller.down', { detail: has('its pod was evicted') });
    const { jenkins } = kubelet.pods.get(name);
    await until(() => jenkins.executions.find(({ job }) => job === 'sleeper').result === 'ABORTED');
    expect([jenkins.running, (await api.read(`/builds/${once.id}`)).status]).toEqual([true, 'running']);

    await jenkins.crash();
    kubelet.release();
    expect(await api.ended(once)).toMatchObject({ status: 'lost', attempts: [{ reason: has('its pod was evicted') }] });
    await poolIs({ pods: [{ controller: 'ci-2' }] });
  });

  it('is noticed when the kubelet evicts it, and when it is deleted by force', async () => {
    const { api, kubernetes, kubelet, pods, savePool } = await startWithPools();
    await savePool({ max: 1 });
    const build = await api.running(await api.submit('sleeper', FOR_LONG));
    const status = { phase: 'Failed', reason: 'Evicted', message: 'The node was low on resource: memory.' };
    await kubelet.setStatus(kubelet.present[0], status);
    const first = { status: 'lost', reason: has('its pod was evicted: The node was low') };
    await api.reaches(build, { status: 'running', attempts: [first, {}] });
    kubelet.holdsStops = true;
    await kubernetes.call('DELETE', `${pods}/${kubelet.present.at(-1)}`, { gracePeriodSeconds: 0 });
    await api.reaches(build, { status: 'running', attempts: [first, { reason: has('its pod was deleted') }, {}] });
    await eventually(() => expect(kubelet.present).toHaveLength(1));
  });
});

describe('a pool in trouble', () => {
  it('backs off from pods that never get ready, says why, and recovers', async () => {
    const { api, kubelet, savePool, poolIs, templateOf } = await startWithPools();
    await savePool({ min: 3, max: 3, startTimeout: 1, template: templateOf({ image: 'missing' }) });
    const build = await api.submit('sleeper', AT_ONCE);
    const cause = has('its container jenkins waits: ImagePullBackOff');
    await api.reaches(build, { waiting: { reason: 'pool_failing', message: cause } });
    await alertIs(api, 'pool.failing', { detail: cause });
    await until(() => kubelet.pods.size >= 5);
    const failing = await poolIs({ retryAt: expect.any(String) });
    expect(failing.pods.length).toBeLessThan(2);

    await savePool({ min: 3, max: 3 });
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    await poolIs({ problem: null, retryAt: null, ...podsThat('idle', 'idle', 'idle') });
    await alertIs(api, 'pool.failing', { closedAt: expect.any(String) });
  });

  it('says why Kubernetes refuses a pod or its hook was turned away, and lets another pool take the build', async () => {
    const { api, kubernetes, namespace, savePool, poolIs, templateOf } = await startWithPools();
    await savePool(
      { min: 1, max: 1, template: templateOf({ env: [{ name: 'EXECUTORS', value: '0' }] }), tenants: ['nobody'] },
      'bare',
    );
    await poolIs(
      { pods: [{ note: has('its hook was turned away: url leads to a Jenkins with no executors') }] },
      'bare',
    );

    const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
    await kubernetes.call('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { labels } });
    const template = templateOf({ securityContext: { capabilities: { add: ['SYS_ADMIN'] } } });
    await eventually(async () =>
      expect((await savePool({ max: 1, template }, 'a')).warnings[0]).toContain('PodSecurity'),
    );
    await savePool({ max: 1 }, 'b');
    expect(await api.run('sleeper', AT_ONCE)).toMatchObject({ attempts: [{ controller: 'b-1' }] });
    await poolIs({ problem: has('Kubernetes refused it') }, 'a');
  });

  it('goes on building while Kubernetes is unavailable, and then catches up', async () => {
    const { api, kubernetes, kubelet, relay, pods, savePool, poolIs } = await startWithPools();
    await savePool({ min: 1, max: 1 });
    const [{ name }] = (await poolIs(podsThat('idle'))).pods;
    relay.set('refusing');
    await alertIs(api, 'pool.cluster_away', { closedAt: null });
    expect(await api.run('sleeper', AT_ONCE)).toMatchObject({ status: 'succeeded' });
    await kubernetes.call('DELETE', `${pods}/${name}`);
    relay.set('open');
    await poolIs({ problem: null, pods: [{ state: 'idle', name: expect.not.stringContaining(name) }] });
    await alertIs(api, 'pool.cluster_away', { closedAt: expect.any(String) });
    expect(kubelet.pods.size).toBe(2);
  });
});

it('has the doctor name each right that is missing', async () => {
  const { api, kubernetes, kubelet, namespace } = await startWithPools();
  await api.stop();
  expect(await findingsOf('pools', api.environment)).toMatchObject([{ level: 'ok', message: has(namespace) }]);
  const verbs = ['list', 'watch', 'create', 'delete'];
  for (const verb of verbs) {
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: verbs.filter((other) => other !== verb) }];
    await kubernetes.call('PATCH', `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/roles/jsched-pools`, {
      rules,
    });
    const finding = { code: 'forbidden', message: has(`not ${verb} `) };
    await eventually(async () => expect(await findingsOf('pools', api.environment)).toMatchObject([finding]));
  }
  expect(kubelet.pods.size).toBe(0);
});

describe('a new leader', () => {
  it('doubles no pod and orphans none, and touches only those that it knows', async () => {
    const { api, kubernetes, kubelet, pods, savePool, poolIs, templateOf } = await startWithPools();
    kubelet.holdsStarts = true;
    await savePool({ max: 3 });
    const builds = await times(6, () => api.submit('sleeper', FOR_LONG));
    const before = await poolIs(podsThat('starting', 'starting', 'starting'));
    await until(() => kubelet.present.length === 3);
    const { id } = api.app.get(Installation);
    await api.stop();

    // A row without a pod is left by a leader that dies between the two. A replaced leader may leave a pod without a row.
    const database = await connectTo(api.environment.DATABASE_URL);
    await database.query(
      `INSERT INTO pods (name, pool, controller, revision, createdAt)
       SELECT 'ci-4-unmade', name, 'ci-4', revision, UTC_TIMESTAMP() - INTERVAL 1 MINUTE FROM pools`,
    );
    await database.query("INSERT INTO retired_pods VALUES ('ci-5-late', UTC_TIMESTAMP())");
    const add = (name: string, labels: object) =>
      kubernetes.call('POST', pods, { ...templateOf({ image: 'missing' }), metadata: { name, labels } });
    await add('ci-5-late', { 'jenkins-scheduler/installation': id, 'jenkins-scheduler/pool': 'ci' });
    await add('ci-6-theirs', { 'jenkins-scheduler/installation': 'another', 'jenkins-scheduler/pool': 'ci' });
    await add('ci-7-plain', {});
    await add('ci-8-forgotten', { 'jenkins-scheduler/installation': id, 'jenkins-scheduler/pool': 'ci' });

    const next = await startScheduler(api.environment);
    const names = before.pods.map(({ name }) => name);
    await poolIs({ pods: names.map((name) => ({ name })) }, 'ci', next);
    kubelet.release();
    await Promise.all(builds.map(next.running));
    await until(() => !kubelet.present.includes('ci-5-late'));
    await alerted(next, 'pool.unknown_pods', { state: 'open', detail: expect.stringContaining('ci-8-forgotten') });
    const others = ['ci-6-theirs', 'ci-7-plain', 'ci-8-forgotten'];
    expect([kubelet.present, kubelet.pods.size]).toEqual([[...names, ...others], 7]);
  });
});

describe('saving a pool', () => {
  it('gives each pod a token that speaks for it alone, and keeps the template from other eyes', async () => {
    const { api, kubelet, savePool, poolIs, templateOf } = await startWithPools();
    await savePool({ min: 1, max: 1, template: templateOf({ env: [{ name: 'KEY', value: 'hush' }] }) });
    await poolIs(podsThat('idle'));
    const [{ env, manifest }] = kubelet.pods.values();
    expect([env.KEY, manifest.spec.automountServiceAccountToken]).toEqual(['hush', false]);
    const [pod, other] = [new Api(api.url, env.JSCHED_ENROLMENT_TOKEN), await startJenkins()];
    const enrolment = { ...accessTo(other), name: 'other', key: 'k'.repeat(32), session: 's', executors: 1 };
    expect((await pod.put('/controllers/other', accessTo(other))).body.detail).toContain('Yours is that of a pod');
    expect((await pod.post('/hook/enrol', enrolment)).body.detail).toContain('has joined at another address');
    const viewer = await api.as('team', 'viewer');
    expect(JSON.stringify([await viewer.read('/pools'), await auditOf(api, 'pool.save')])).not.toContain('hush');
    expect((await api.read('/tokens')).items).toEqual([]);
    expect((await api.post('/operations/restart', { all: true })).body.detail).toContain('finds no controller');

    await savePool({ max: 0 });
    await until(async () => (await pod.post('/hook/enrol', enrolment)).status === 401);
  });

  it('is refused with the words of Kubernetes, also for a misspelt field', async () => {
    const { api, templateOf } = await startWithPools();
    const refusal = async (container) => (await api.put('/pools/ci', { max: 1, template: templateOf(container) })).body;
    expect(await refusal({ imagePolicy: 'Always' })).toMatchObject({
      code: 'invalid_template',
      detail: has('unknown field "spec.containers[0].imagePolicy"'),
    });
    expect((await refusal({ name: 'No_Name' })).detail).toContain('spec.containers[0].name: Invalid value');
    expect((await api.read('/pools')).items).toEqual([]);
    const without = await startScheduler();
    expect((await without.put('/pools/ci', { max: 1, template: templateOf() })).body.code).toBe('pools_off');
  });

  it('works from the command line and from files as Windows saves them', async () => {
    const { api } = await startWithPools();
    const cli = await Cli.of(api);
    const pod =
      'apiVersion: v1\nkind: Pod\nmetadata:\n  annotations: { owner: 平台组 }\nspec:\n  containers:\n    - { name: jenkins, image: missing }\n';
    const pools =
      'pools:\n  - { name: Java, templateFile: pod.yaml, max: 3, acceptArtifactLoss: yes, capabilities: { tools: { go: 1.20 } } }\n';
    await cli.write({
      'pod.yaml': pod,
      'fleet/pod.yaml': `\ufeff${pod.replaceAll('\n', '\r\n')}`,
      'fleet/pools.yaml': pools,
    });
    await cli.expectFailure('pools save java pod.yaml', 2, 'A new pool needs the file of its pod, and --max');
    await cli.expectFailure('pools save java pod.yaml --max 3', 5, '--accept-artifact-loss yes');
    await cli.text('pools save java pod.yaml --max 3 --tool go=1.20 --accept-artifact-loss yes');
    expect(await cli.text('apply -f fleet')).toContain('0 created, 0 changed, 1 unchanged');
    await cli.text('pools save java --min 1');
    await until(async () => (await api.read('/pools/java')).pods[0]?.note?.includes('ImagePullBackOff'));
    expect(await cli.text('pools get java')).toMatch(/1 to 3 pods.*go 1\.20.*java-1 +starting .*ImagePullBackOff/s);
    expect(bodyOf(await api.get('/pools/java')).template.metadata.annotations).toEqual({ owner: '平台组' });
  });
});

it.each([
  ['partial', { JSCHED_ARTIFACT_LIMIT_FILES: '1' }],
  ['failed', { JSCHED_ARTIFACT_GIVE_UP_MS: '100', ...QUICK_RETRIES }],
])('keeps a pod whose artifacts have a %s transfer, until its pool accepts their loss', async (status, limits) => {
  const settings = { JSCHED_ARTIFACT_DIR: await temporaryFolder(), ...limits };
  const { api, savePool, poolIs } = await startWithPools(undefined, settings);
  if (status === 'failed')
    jest.spyOn(api.app.get(ArtifactStore), 'put').mockRejectedValue(new StoreUnavailable('away'));
  await savePool({ max: 1, acceptArtifactLoss: false });
  await api.saveJob('job', jobArchiving({ a: 'text', b: 'text' }));
  const build = await api.run('job');
  await transferIs(api, build, status);
  await savePool({ max: 0, acceptArtifactLoss: false });
  await alertOf(api, { kind: 'pool.holds_artifacts', state: 'open' });
  await poolIs(podsThat('draining'));
  expect(await textOf(api, build, 'b')).toBe('text');
  await savePool({ max: 0, acceptArtifactLoss: true });
  await poolIs(podsThat());
});
