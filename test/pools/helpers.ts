import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { bodyOf } from '../support/api';
import { sleeper } from '../support/job-xml';
import { freePort, type Kubernetes, startKubernetes } from '../support/kubernetes';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { startKubelet } from './kubelet';

let kubernetes: Kubernetes;

beforeAll(async () => {
  kubernetes = await startKubernetes();
  await kubernetes.addNamespace('jsched');
  await kubernetes.call('POST', '/api/v1/namespaces/jsched/serviceaccounts', { metadata: { name: 'jsched' } });
});
afterAll(() => kubernetes?.stop());

/** The scheduler gets only what `pools-rbac.yaml` grants. */
export async function grant(namespace: string) {
  const text = await readFile(join(__dirname, '../../deploy/kubernetes/pools-rbac.yaml'), 'utf8');
  for (const thing of parseAllDocuments(text).map((document) => document.toJS()))
    await kubernetes.call(
      'POST',
      `/apis/${thing.apiVersion}/namespaces/${namespace}/${thing.kind.toLowerCase()}s`,
      thing,
    );
  const token = await kubernetes.tokenOf('jsched', 'jsched');
  await until(() => kubernetes.call('GET', `/api/v1/namespaces/${namespace}/pods`, undefined, token));
  return token;
}

/** A scheduler with a namespace of its own, which it reaches through `relay`, and the job `sleeper`. */
export async function startWithPools(start?: Parameters<typeof startKubelet>[2], settings = {}) {
  const namespace = `test-${randomBytes(4).toString('hex')}`;
  await kubernetes.addNamespace(namespace);
  const [relay, port, PORT] = await Promise.all([startRelay(kubernetes.url), freePort(), freePort()]);
  const kubelet = await startKubelet(kubernetes, namespace, start);
  const api = await startScheduler({
    PORT: String(PORT),
    JSCHED_POOL_NAMESPACE: namespace,
    JSCHED_POOL_KUBECONFIG: await kubernetes.kubeconfig(await grant(namespace), new URL(relay.url).origin),
    JSCHED_POOL_SCHEDULER_URL: `http://127.0.0.1:${PORT}`,
    JSCHED_POOL_BACKOFF_MS: '1000',
    JSCHED_ALERT_NO_FIT_AFTER_MS: '0',
    ...settings,
  });
  await api.saveJob('sleeper', sleeper());
  const templateOf = (container = {}) => ({
    spec: { containers: [{ name: 'jenkins', image: 'jenkins', ports: [{ containerPort: port }], ...container }] },
  });
  const savePool = async (spec: object, name = 'ci') =>
    bodyOf(
      await api.put(`/pools/${name}`, { template: templateOf(), idleTimeout: 1, acceptArtifactLoss: true, ...spec }),
    );
  const poolIs = (expected: object, name = 'ci', from = api) =>
    until(async () => {
      const pool = await from.read(`/pools/${name}`);
      expect(pool).toMatchObject(expected);
      return pool;
    });
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  return { api, kubernetes, kubelet, relay, namespace, pods, templateOf, savePool, poolIs };
}

export const podsThat = (...states: string[]) => ({ pods: states.map((state) => ({ state })) });
