import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import request from 'supertest';
import { parse, stringify } from 'yaml';
import { Settings } from '../../src/platform/config/settings';
import { temporaryFolder } from '../support/cleanup';
import { type Kubernetes, startKubernetes } from '../support/kubernetes';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { expectSettings, imageOf, MANIFEST, read, ROOT, run, tool } from './tools';

const CHART = join(ROOT, 'deploy/helm/jenkins-scheduler');
const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const SECRET = {
  DATABASE_URL: 'mysql://jsched:password@mysql/jsched',
  REDIS_URL: 'redis://redis',
  JSCHED_ADMIN_TOKEN: 'a'.repeat(64),
  JSCHED_SECRET_KEY: 'b'.repeat(64),
};
const LEAST = { image: { repository: 'registry.example.com/jenkins-scheduler' }, existingSecret: 'jsched' };
const MOST = {
  image: { ...LEAST.image, tag: '1.20', pullSecrets: ['registry'] },
  existingSecret: 'jsched',
  replicas: 3,
  settings: { JSCHED_LOG_LIMIT_BYTES: 67_108_864, JSCHED_ARTIFACT_DIR: '/artifacts/$(HOST)' },
  extraEnv: [{ name: 'JSCHED_TIME_ZONE', value: 'Asia/Shanghai' }],
  ca: { configMap: 'authorities' },
  pools: { enabled: true, namespace: 'pools' },
  ingress: {
    enabled: true,
    className: 'traefik',
    host: 'builds.example.com',
    tlsSecret: 'tls',
    annotations: { a: '1' },
  },
  service: { port: 8080, annotations: { a: '1' } },
  nodeSelector: { disk: 'ssd' },
  tolerations: [{ key: 'ci', operator: 'Exists' }],
  podLabels: { team: 'ci', 'app.kubernetes.io/name': 'another' },
  podAnnotations: { a: '1' },
  extraVolumes: [{ name: 'artifacts', persistentVolumeClaim: { claimName: 'artifacts' } }],
  extraVolumeMounts: [{ name: 'artifacts', mountPath: '/artifacts' }],
};

let cluster: Kubernetes;
beforeAll(async () => {
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

async function helm(values: object, ...words: string[]) {
  const HOME = await temporaryFolder();
  await writeFile(join(HOME, 'values.yaml'), stringify(values));
  const env = { HOME, KUBECONFIG: await cluster.kubeconfig() };
  return run(tool('helm'), [...words, CHART, '--values', join(HOME, 'values.yaml')], { env });
}

/** The variables as a kubelet would work them out. */
const environmentOf = ({ env }): Record<string, string> =>
  Object.fromEntries(
    env.map(({ name, value, valueFrom }) => [
      name,
      value?.replace(/\$\$|\$\(\w+\)/g, (found) => (found === '$$' ? '$' : 'expanded')) ??
        SECRET[valueFrom.secretKeyRef.key],
    ]),
  );

/** Installs or upgrades the release "jsched", and creates a pod as its ReplicaSet would: only that is held to Pod Security. */
async function install(namespace: string, values: object) {
  await helm(values, 'upgrade', '--install', '--namespace', namespace, 'jsched');
  const get = (group: string, kind: string) => cluster.call('GET', `/${group}/namespaces/${namespace}/${kind}/jsched`);
  const deployment = (await get('apis/apps/v1', 'deployments')).spec;
  const create = ({ metadata, spec }) =>
    cluster.call('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, {
      metadata: { ...metadata, name: 'one' },
      spec,
    });
  const pod = await create(deployment.template);
  const [container] = pod.spec.containers;
  return { get, create, deployment, pod, container, environment: environmentOf(container) };
}

/** Beyond those that every account has. The server learns of a binding a moment after it is stored. */
async function expectRights(namespace: string, within: string, rules: object[]) {
  const path = '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews';
  const token = await cluster.tokenOf(namespace, 'jsched');
  await until(async () => {
    const { status } = await cluster.call('POST', path, { spec: { namespace: within } }, token);
    const own = status.resourceRules.filter(
      ({ resources }) => !/^selfsubject|^clustertrustbundles$/.test(resources[0]),
    );
    expect(own).toEqual(rules);
    return true;
  });
}

const hasToken = ({ volumeMounts }) => volumeMounts.some(({ mountPath }) => mountPath.endsWith('/serviceaccount'));

describe('the chart', () => {
  it("passes helm lint, and is of the package's version", async () => {
    for (const values of [LEAST, MOST]) expect(await helm(values, 'lint', '--strict')).toContain('0 chart(s) failed');
    const { version } = MANIFEST;
    expect(parse(read('deploy/helm/jenkins-scheduler/Chart.yaml'))).toMatchObject({ version, appVersion: version });
  });

  it('installs two replicas that Pod Security "restricted" admits, and that have no rights', async () => {
    await cluster.addNamespace('least', RESTRICTED);
    const { get, create, deployment, pod, container, environment } = await install('least', LEAST);
    const loose = { ...deployment.template, spec: { ...deployment.template.spec, securityContext: {} } };
    await expect(create(loose)).rejects.toThrow('violates PodSecurity');
    expect(container.securityContext.readOnlyRootFilesystem).toBe(true);
    expect(`${pod.spec.securityContext.runAsUser}:1000`).toBe(imageOf('docker/Dockerfile').user);
    expect(hasToken(container)).toBe(false);
    await expectRights('least', 'least', []);

    expect(deployment).toMatchObject({ replicas: 2, strategy: { rollingUpdate: { maxUnavailable: 0 } } });
    const [service, budget] = [await get('api/v1', 'services'), await get('apis/policy/v1', 'poddisruptionbudgets')];
    const [apart] = pod.spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution;
    const own = deployment.selector.matchLabels;
    const selectors = [service.spec.selector, budget.spec.selector.matchLabels];
    expect([...selectors, apart.podAffinityTerm.labelSelector.matchLabels]).toEqual([own, own, own]);
    expect(pod.spec.terminationGracePeriodSeconds).toBeGreaterThan(Number(container.lifecycle.preStop.exec.command[1]));

    expectSettings(environment);
    const { env, publicUrl } = new Settings(environment);
    expect([env.HOST, publicUrl]).toEqual(['0.0.0.0', 'http://jsched.least.svc:80']);
    expect(container.ports).toMatchObject([{ name: service.spec.ports[0].targetPort, containerPort: env.PORT }]);
    const { url } = await startScheduler();
    for (const { httpGet } of [container.startupProbe, container.readinessProbe, container.livenessProbe]) {
      expect(httpGet.port).toBe(container.ports[0].name);
      expect((await request(url).get(httpGet.path).expect(200)).body).toMatchObject({ status: 'ok' });
    }
  });

  it('passes every option on, and gives pools their four verbs for as long as they are on', async () => {
    await Promise.all([cluster.addNamespace('most', RESTRICTED), cluster.addNamespace('pools')]);
    const { get, pod, container, environment } = await install('most', MOST);
    expect(environment).toMatchObject({
      JSCHED_PUBLIC_URL: 'https://builds.example.com',
      JSCHED_LOG_LIMIT_BYTES: '67108864',
      JSCHED_ARTIFACT_DIR: '/artifacts/$(HOST)',
      JSCHED_TIME_ZONE: 'Asia/Shanghai',
      JSCHED_POOL_NAMESPACE: 'pools',
      JSCHED_POOL_SCHEDULER_URL: 'http://jsched.most.svc:8080',
      NODE_EXTRA_CA_CERTS: `${container.volumeMounts.find(({ name }) => name === 'ca').mountPath}/ca.crt`,
    });
    expect(container.image).toBe('registry.example.com/jenkins-scheduler:1.20');
    expect(pod).toMatchObject({
      metadata: { labels: { team: 'ci', 'app.kubernetes.io/name': 'jenkins-scheduler' }, annotations: { a: '1' } },
      spec: { imagePullSecrets: [{ name: 'registry' }], nodeSelector: MOST.nodeSelector },
    });
    expect((await get('apis/networking.k8s.io/v1', 'ingresses')).spec).toMatchObject({
      tls: [{ hosts: ['builds.example.com'], secretName: 'tls' }],
      rules: [{ http: { paths: [{ backend: { service: { name: 'jsched', port: { name: 'http' } } } }] } }],
    });
    expect(hasToken(container)).toBe(true);
    const pods = { apiGroups: [''], resources: ['pods'], verbs: ['list', 'watch', 'create', 'delete'] };
    await expectRights('most', 'pools', [pods]);
    await expectRights('most', 'most', []);

    const later = await install('most', { ...LEAST, ca: { secret: 'authorities' } });
    expect(hasToken(later.container)).toBe(false);
    await expectRights('most', 'pools', []);
    expectSettings(environment);
  });

  it.each([
    [{ existingSecret: '' }, 'existingSecret must name a Secret'],
    [{ image: { repository: '' } }, 'image.repository must say'],
    [{ replicaCount: 3 }, 'replicaCount'],
    [{ publicUrl: 'builds.example.com' }, 'publicUrl'],
    [{ pools: { enabled: true } }, 'pools.namespace must be set'],
    [{ pools: { enabled: true, namespace: 'default' } }, 'must not be that of the release'],
    [{ ingress: { enabled: true } }, 'ingress.host must be set'],
    [{ ca: { configMap: 'a', secret: 'b' } }, 'choose one'],
    [{ settings: { JSCHED_SECRET_KEY: 'k' } }, 'settings.JSCHED_SECRET_KEY is a secret'],
    [{ settings: { PORT: 80 } }, 'settings.PORT is set by the chart'],
  ])('refuses %j', async (values, words) => {
    await expect(helm({ ...LEAST, ...values }, 'template')).rejects.toThrow(words);
  });
});
