import { randomUUID } from 'node:crypto';
import { StartError } from '../../../platform/config/settings';
import { Cluster, ClusterError } from '../../pools/kubernetes/cluster';
import { PoolSettings } from '../../pools/pool-settings';
import { CheckSkipped, type DoctorCheck } from '../check';

const GRANT =
  'Name its service account in deploy/kubernetes/pools-rbac.yaml and apply that, or set pools.enabled in the chart.';

function watchOnce(cluster: Cluster, nobody: string, version: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const ended = (error?: { statusCode?: number } | null) =>
      error?.statusCode === 403 ? reject(new ClusterError('it may not watch pods', 403)) : resolve();
    cluster.watch(nobody, version, () => undefined, ended).then((watch) => resolve(watch.abort()), reject);
  });
}

function settingsIn(environment: Record<string, string>): PoolSettings {
  try {
    return new PoolSettings(environment);
  } catch (error) {
    throw error instanceof StartError ? new CheckSkipped('It needs good settings for pools.') : error;
  }
}

/** Whether we may manage pods. Each right is tried on a pod that doesn't exist, or in a dry run that is bound to be invalid. */
export const pools: DoctorCheck = {
  name: 'pools',
  async run({ environment }, report) {
    const cluster = Cluster.load(settingsIn(environment));
    if (!cluster) return 'Pools are off.';
    const nobody = randomUUID();
    try {
      const { version } = await cluster.list(nobody);
      await watchOnce(cluster, nobody, version);
      await cluster.delete({ name: nobody, uid: nobody, version });
      await cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: nobody } }, 'All');
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      const message = `Kubernetes can't be used: ${error.message}.`;
      if (error.status === 403) report.problem('forbidden', message, GRANT);
      else if (error.status !== 422)
        report.problem(
          'unreachable',
          message,
          'Check the API server, JSCHED_POOL_NAMESPACE and JSCHED_POOL_KUBECONFIG.',
        );
    }
    return `It may list, watch, create and delete pods in ${cluster.namespace}.`;
  },
};
