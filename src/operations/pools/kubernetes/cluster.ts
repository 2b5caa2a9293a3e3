import { createRequire } from 'node:module';
import type * as Kube from '@kubernetes/client-node';
import { StartError } from '../../../platform/config/settings';
import { messageOf } from '../../../platform/logging/log';
import { oneLine } from '../../../platform/text/words';
import type { PoolSettings } from '../pool-settings';
import { type ObservedPod, observedPodOf } from './observed-pod';
import { INSTALLATION_LABEL } from './pod-template';

const TIMEOUT_MS = 10_000;
const WATCH_SECONDS = 300;

/** The injection token of the `Cluster`, which is null while pools are off. */
export const CLUSTER = Symbol('cluster');

/** Kubernetes refused a request, or did not answer it. */
export class ClusterError extends Error {
  constructor(
    message: string,
    /** The HTTP status, or 0 if there was no answer. */
    readonly status = 0,
  ) {
    super(oneLine(message, 600));
  }

  /** Whether the request is known to have changed nothing. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500;
  }
}

/** The Kubernetes client, for our pods in one namespace. It needs the rights to list, watch, create and delete pods there, and nothing else. */
export class Cluster {
  private constructor(
    private readonly kube: typeof Kube,
    private readonly config: Kube.KubeConfig,
    private readonly server: string,
    readonly namespace: string,
  ) {}

  /** Null while pools are off. The library is large, so it is loaded only if they are on. */
  static load({ env }: PoolSettings): Cluster | null {
    const { JSCHED_POOL_NAMESPACE: namespace, JSCHED_POOL_KUBECONFIG: file } = env;
    if (!namespace) return null;
    const kube = createRequire(__filename)('@kubernetes/client-node') as typeof Kube;
    const config = new kube.KubeConfig();
    try {
      if (file) config.loadFromFile(file);
      else config.loadFromCluster();
    } catch (error) {
      // A YAML error goes on to quote the file, with its token.
      throw new StartError(`JSCHED_POOL_KUBECONFIG can't be read: ${messageOf(error).split('\n')[0]}`);
    }
    const server = config.getCurrentCluster()?.server;
    if (!server) throw new StartError('JSCHED_POOL_KUBECONFIG has no current-context that leads to a cluster');
    return new Cluster(kube, config, server, namespace);
  }

  /** The same cluster, in another namespace. */
  inNamespace(namespace: string): Cluster {
    return new Cluster(this.kube, this.config, this.server, namespace);
  }

  async list(installation: string): Promise<{ pods: Map<string, ObservedPod>; version: string }> {
    const { items, metadata } = await this.call((api) =>
      api.listNamespacedPod({ namespace: this.namespace, labelSelector: selectorOf(installation) }),
    );
    const pods = new Map(items.map(observedPodOf).map((pod) => [pod.name, pod]));
    return { pods, version: metadata?.resourceVersion ?? '' };
  }

  /** Reports each change after the list with that `version`, until the watch times out or is aborted. */
  watch(
    installation: string,
    version: string,
    onChange: () => void,
    onEnd: (error?: { statusCode?: number } | null) => void,
  ): Promise<AbortController> {
    const query = { labelSelector: selectorOf(installation), resourceVersion: version, timeoutSeconds: WATCH_SECONDS };
    const onEvent = (type: string) => type !== 'ERROR' && onChange();
    return new this.kube.Watch(this.config).watch(`/api/v1/namespaces/${this.namespace}/pods`, query, onEvent, onEnd);
  }

  /** Returns the pod's uid. */
  async create(pod: object, dryRun?: 'All'): Promise<string> {
    const request = { namespace: this.namespace, body: {}, fieldValidation: 'Strict', dryRun };
    // The JSON is sent as it is, because the library would silently drop each field that it doesn't know: a misspelt one, or one newer than itself.
    return (await this.call((api) => api.createNamespacedPod(request), JSON.stringify(pod))).metadata?.uid ?? '';
  }

  /** Leaves the pod alone if it has changed since it was seen, as it may have lost our label. */
  async delete({ name, uid, version: resourceVersion }: Pick<ObservedPod, 'name' | 'uid' | 'version'>): Promise<void> {
    const request = { namespace: this.namespace, name, body: { preconditions: { uid, resourceVersion } } };
    await this.call((api) => api.deleteNamespacedPod(request)).catch((error: ClusterError) => {
      if (error.status !== 404 && error.status !== 409) throw error;
    });
  }

  private async call<T>(ask: (api: Kube.CoreV1Api) => Promise<T>, body?: string): Promise<T> {
    const { kube } = this;
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const pre = async (request: Kube.RequestContext) => {
      request.setSignal(signal);
      if (body) request.setBody(body);
      return request;
    };
    const configuration = kube.createConfiguration({
      baseServer: new kube.ServerConfiguration(this.server, {}),
      authMethods: { default: this.config },
      promiseMiddleware: [{ pre, post: async (answer) => answer }],
    });
    try {
      return await ask(new kube.CoreV1Api(configuration));
    } catch (error) {
      if (error instanceof kube.ApiException) throw new ClusterError(statusMessageOf(error), error.code);
      throw new ClusterError(signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : messageOf(error));
    }
  }
}

const selectorOf = (installation: string) => `${INSTALLATION_LABEL}=${installation}`;

/** A proxy in front of the API server answers with no Status object. */
function statusMessageOf({ code, body }: Kube.ApiException<unknown>): string {
  try {
    return (JSON.parse(String(body)) as Kube.V1Status).message ?? `HTTP ${code}`;
  } catch {
    return `HTTP ${code}`;
  }
}
