import { existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { type Environment, parseSettings, StartError, whole } from '../../platform/config/settings';

export const DNS_LABEL = /^[a-z\d]([a-z\d-]*[a-z\d])?$/;

const schema = z.object({
  JSCHED_POOL_NAMESPACE: z.string().max(63).regex(DNS_LABEL, "must be a namespace's name, such as jenkins").optional(),
  JSCHED_POOL_KUBECONFIG: z.string().optional(),
  JSCHED_POOL_SCHEDULER_URL: z.url({ protocol: /^https?$/, error: 'must be an http or https URL' }).optional(),
  JSCHED_POOL_BACKOFF_MS: whole(10, 600_000, 10_000),
});

const OWN_NAMESPACE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

export const POOL_SETTINGS = Object.keys(schema.shape);

/** Pools are off unless a namespace is named, so no cluster is ever found by chance. */
export class PoolSettings {
  readonly env: z.output<typeof schema>;

  constructor(environment: Environment, ownNamespaceFile = OWN_NAMESPACE) {
    this.env = parseSettings(schema, environment);
    const { JSCHED_POOL_NAMESPACE: namespace, JSCHED_POOL_KUBECONFIG: file, JSCHED_POOL_SCHEDULER_URL: url } = this.env;
    if (!namespace && file) throw new StartError('JSCHED_POOL_KUBECONFIG is set, and needs JSCHED_POOL_NAMESPACE');
    if (namespace && !file && !environment['KUBERNETES_SERVICE_HOST'])
      throw new StartError('JSCHED_POOL_NAMESPACE is set outside a cluster, and needs JSCHED_POOL_KUBECONFIG');
    if (
      namespace &&
      !file &&
      existsSync(ownNamespaceFile) &&
      readFileSync(ownNamespaceFile, 'utf8').trim() === namespace
    )
      throw new StartError(
        "JSCHED_POOL_NAMESPACE is the scheduler's own, whose Secrets any pod template could read; name another",
      );
    if (namespace && !url && !environment['JSCHED_PUBLIC_URL']?.trim())
      throw new StartError('JSCHED_POOL_NAMESPACE needs JSCHED_POOL_SCHEDULER_URL, at which pods reach the scheduler');
  }

  get on(): boolean {
    return this.env.JSCHED_POOL_NAMESPACE !== undefined;
  }
}
