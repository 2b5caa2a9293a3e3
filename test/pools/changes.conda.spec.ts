import { randomUUID } from 'node:crypto';
import { ControllerProvisioner } from '../../src/fleet/controllers/controller-provisioner';
import { PodLifecycle } from '../../src/operations/pools/pod-lifecycle';
import { Database } from '../../src/platform/database/database';
import { has } from '../maintenance/helpers';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { AT_ONCE, FOR_LONG, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { eventually, until } from '../support/until';
import { grant, podsThat, startWithPools } from './helpers';
import { startKubelet } from './kubelet';

const helloFrom = (jenkins) => ({ ...accessTo(jenkins), name: 'any', key: randomUUID(), session: 's', executors: 1 });

describe("a pool's tenants", () => {
  it("leave out one that doesn't share, and one that takes the name of a removed one", async () => {
    const { api, kubelet, savePool, poolIs } = await startWithPools();
    bodyOf(await api.put('/tenants/bank', {}));
    await savePool({ max: 1, tenants: ['bank'] }, 'own');
    await api.delete('/tenants/bank').expect(204);
    await poolIs({ tenants: [] }, 'own');
    await savePool({ max: 1 });
    const bank = await api.as('bank', 'admin', { shared: false });
    await bank.saveJob('theirs', sleeper());
    const build = await bank.waitsFor(await bank.submit('theirs', AT_ONCE), 'other_tenants');
    expect([build.waiting.message, kubelet.pods.size]).toEqual([has('--shared yes'), 0]);
    bodyOf(await api.put('/tenants/bank', { shared: true }));
    expect(await bank.ended(build)).toMatchObject({ attempts: [{ controller: 'ci-1' }] });
  });

  it('may change while a pod joins, which then serves neither the old ones nor the new', async () => {
    const { api, kubelet, savePool } = await startWithPools();
    kubelet.holdsStarts = true;
    await savePool({ min: 1, max: 1, tenants: ['bank'] });
    const { env } = await until(() => [...kubelet.pods.values()][0]);
    const retire = jest.spyOn(api.app.get(PodLifecycle), 'retire').mockResolvedValue(false);
    const provisioner = api.app.get(ControllerProvisioner);
    const registrationOf = provisioner.registrationOf.bind(provisioner);
    jest.spyOn(provisioner, 'registrationOf').mockImplementationOnce(async (pod) => {
      const invitation = await registrationOf(pod);
      await savePool({ min: 1, max: 1, tenants: ['shop'] });
      return invitation;
    });
    await new Api(api.url, env.JSCHED_ENROLMENT_TOKEN).post('/hook/enrol', helloFrom(await startJenkins())).expect(403);
    expect((await api.read('/controllers')).items).toEqual([]);
    retire.mockRestore();
  });
});

it("lets a pod's token bring in no other Jenkins after its controller is removed", async () => {
  const { api, kubelet, savePool, poolIs } = await startWithPools();
  await savePool({ min: 1, max: 1 });
  await poolIs(podsThat('idle'));
  const [{ env }] = kubelet.pods.values();
  // As while Kubernetes is unavailable: nothing takes the pod's token back.
  const retire = jest.spyOn(api.app.get(PodLifecycle), 'retire').mockResolvedValue(false);
  await api.delete('/controllers/ci-1').expect(204);
  await new Api(api.url, env.JSCHED_ENROLMENT_TOKEN).post('/hook/enrol', helloFrom(await startJenkins())).expect(403);
  retire.mockRestore();
});

it('refuses a stale save, and without an artifact store one that does not accept the loss', async () => {
  const { api, savePool, templateOf } = await startWithPools();
  const body = { template: templateOf(), max: 1 };
  expect((await api.put('/pools/ci', body).expect(409)).body.code).toBe('no_artifact_store');
  const { etag } = await savePool({ max: 1 });
  const saveIf = (max: number) =>
    api.put('/pools/ci', { ...body, max, acceptArtifactLoss: true }).set('if-match', etag);
  const answers = await Promise.all([2, 3].map(saveIf));
  expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 412]);

  // A pool that was saved before acceptArtifactLoss existed goes on working, may be applied as it is, and may be emptied.
  await api.app.get(Database).execute("UPDATE pools SET spec = JSON_REMOVE(spec, '$.acceptArtifactLoss')");
  expect(await api.run('sleeper', AT_ONCE)).toMatchObject({ status: 'succeeded' });
  const { max } = await api.read('/pools/ci');
  expect(bodyOf(await api.post('/pools/ci/plan', { ...body, max })).action).toBe('none');
  await api.post('/pools/ci/plan', { ...body, max: 9 }).expect(409);
  bodyOf(await api.put('/pools/ci', { ...body, max: 0 }));

  const storing = await startScheduler({ ...api.environment, PORT: '0', JSCHED_ARTIFACT_DIR: await temporaryFolder() });
  expect(bodyOf(await storing.put('/pools/ci', body))).toMatchObject({ acceptArtifactLoss: false, warnings: [] });
});

describe('a change of the namespace', () => {
  async function changeUnderBuild(before: (stage: Awaited<ReturnType<typeof startWithPools>>) => unknown = () => null) {
    const stage = await startWithPools();
    const { api: old, kubernetes, namespace, savePool } = stage;
    await savePool({ min: 1, max: 2, idleTimeout: 600 });
    const build = await old.running(await old.submit('sleeper', FOR_LONG));
    await old.stop();
    const JSCHED_POOL_NAMESPACE = `${namespace}-new`;
    await kubernetes.addNamespace(JSCHED_POOL_NAMESPACE);
    await grant(JSCHED_POOL_NAMESPACE);
    const next = await startKubelet(kubernetes, JSCHED_POOL_NAMESPACE);
    await before(stage);
    return { ...stage, build, next, api: await startScheduler({ ...old.environment, JSCHED_POOL_NAMESPACE }) };
  }

  it('lets the pods in the former one finish their builds, and replaces them', async () => {
    const { api, build, kubelet, next, poolIs } = await changeUnderBuild();
    await poolIs({ pods: [{ state: 'draining', outdated: true }, { state: 'idle' }] }, 'ci', api);
    expect(await api.read(`/builds/${build.id}`)).toMatchObject({ status: 'running', attempts: [{ number: 1 }] });
    await api.cancel(build);
    await eventually(() => expect([kubelet.present.length, next.present.length]).toEqual([0, 1]));
  });

  it('waits, with an alert, while pods answer in a former one where our rights are gone', async () => {
    const { api, build, kubelet, kubernetes, next, pods } = await changeUnderBuild(async (stage) => {
      const bindings = `/apis/rbac.authorization.k8s.io/v1/namespaces/${stage.namespace}/rolebindings`;
      await stage.kubernetes.call('DELETE', bindings);
    });
    await eventually(async () =>
      expect((await api.read('/alerts?kind=pool.cluster_away')).items).toMatchObject([
        { detail: has('former namespace') },
      ]),
    );
    expect(await api.read(`/builds/${build.id}`)).toMatchObject({ status: 'running', attempts: [{ number: 1 }] });
    await api.cancel(build);
    await kubernetes.call('DELETE', `${pods}/${kubelet.present[0]}`);
    await until(() => next.present.length === 1);
  });
});
