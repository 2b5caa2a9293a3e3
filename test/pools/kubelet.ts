import { randomInt } from 'node:crypto';
import { createInterface } from 'node:readline';
import { SimulatedJenkins } from '../../src/devtools/simulator';
import { onCleanup } from '../support/cleanup';
import type { Kubernetes } from '../support/kubernetes';

/** A container's variables as a kubelet gives them: `$(NAME)` stands for an earlier one. */
function environmentOf({ env = [] }, podIP: string) {
  const values: Record<string, string> = {};
  for (const { name, value = '', valueFrom } of env) {
    const expanded = value.replace(/\$\((\w+)\)/g, (whole, other) => values[other] ?? whole);
    values[name] = valueFrom?.fieldRef.fieldPath === 'status.podIP' ? podIP : expanded;
  }
  return values;
}

function simulate({ host, port, env }) {
  const { JSCHED_URL: url, JSCHED_ENROLMENT_TOKEN: token, JSCHED_CONTROLLER_NAME: name } = env;
  const hook = { url, token, name, controllerUrl: env.JSCHED_CONTROLLER_URL };
  return SimulatedJenkins.start({ host, port, executors: Number(env.EXECUTORS ?? 2), hook });
}

/**
 * Stands in for a cluster's scheduler and kubelet in one namespace. It binds each pod, gives it an address on loopback,
 * starts a controller there, and stops that when the pod is deleted. The image `missing` can't be pulled.
 */
export async function startKubelet(kubernetes: Kubernetes, namespace: string, start = simulate) {
  const path = `/api/v1/namespaces/${namespace}/pods`;
  const network = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;
  const [present, work, held] = [new Map<string, boolean>(), new Map<string, Promise<unknown>>(), []];
  const faults = [];
  const kubelet = {
    /** By a pod's name, in the order in which they came. */
    pods: new Map<string, { manifest; env: Record<string, string>; jenkins?: SimulatedJenkins; cutOff?: number }>(),
    /** The most pods that there ever were at once, of those not being deleted. */
    peak: 0,
    /** While set, no container starts. */
    holdsStarts: false,
    /** While set, the container of a deleted pod runs on. */
    holdsStops: false,
    release() {
      Object.assign(kubelet, { holdsStarts: false, holdsStops: false });
      for (const go of held.splice(0)) go();
    },
    get present() {
      return [...present.keys()];
    },
    setStatus: (name: string, status: object) => call('PATCH', `${path}/${name}/status`, { status }),
  };
  // A pod may be gone at any moment.
  const call = (method: string, address: string, body?: object) =>
    kubernetes.call(method, address, body).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
  const pass = (hold: boolean) => hold && new Promise((go) => held.push(go));

  async function run(name: string, host: string) {
    const pod = kubelet.pods.get(name);
    const [{ name: container, image, ports }] = pod.manifest.spec.containers;
    await call('POST', `${path}/${name}/binding`, { metadata: { name }, target: { name: 'stand-in' } });
    if (image === 'missing') {
      const state = { waiting: { reason: 'ImagePullBackOff', message: 'Back-off pulling image "missing"' } };
      return kubelet.setStatus(name, { containerStatuses: [{ name: container, image, state }] });
    }
    void Promise.resolve(pass(kubelet.holdsStarts))
      .then(async () => {
        if (!present.get(name)) return;
        work.set(
          name,
          start({ host, port: ports[0].containerPort, env: pod.env }).then((it) => (pod.jenkins = it)),
        );
        await kubelet.setStatus(name, { phase: 'Running', podIP: host });
      })
      .catch((error) => faults.push(error));
  }

  async function stop(name: string) {
    const pod = kubelet.pods.get(name);
    pod.cutOff = pod.jenkins?.executions.filter(({ finishedAt }) => !finishedAt).length ?? 0;
    await pass(kubelet.holdsStops);
    await pod.jenkins?.close();
    await call('DELETE', `${path}/${name}`, { gracePeriodSeconds: 0 });
  }

  const after = (name: string, step: () => Promise<unknown>) =>
    work.set(
      name,
      (work.get(name) ?? Promise.resolve()).then(step).catch((error) => faults.push(error)),
    );
  const { resourceVersion } = (await call('GET', path)).metadata;
  const { body } = await kubernetes.stream('GET', `${path}?watch=true&resourceVersion=${resourceVersion}`);
  const lines = createInterface(body).on('error', () => undefined);
  lines.on('line', (line) => {
    const { type, object: manifest } = JSON.parse(line);
    const { name, deletionTimestamp } = manifest.metadata;
    if (type === 'ADDED') {
      const host = `${network}.${kubelet.pods.size + 1}`;
      kubelet.pods.set(name, { manifest, env: environmentOf(manifest.spec.containers[0], host) });
      present.set(name, true);
      kubelet.peak = Math.max(kubelet.peak, [...present.values()].filter(Boolean).length);
      after(name, () => run(name, host));
    } else if (present.get(name) && (deletionTimestamp || type === 'DELETED')) {
      present.set(name, false);
      after(name, () => stop(name));
    }
    if (type === 'DELETED') present.delete(name);
  });
  onCleanup(async () => {
    lines.close();
    body.on('error', () => undefined).destroy();
    present.clear();
    kubelet.release();
    await Promise.all(work.values());
    await Promise.all([...kubelet.pods.values()].map(async ({ jenkins }) => jenkins?.close()));
    expect(faults).toEqual([]);
  });
  return kubelet;
}
