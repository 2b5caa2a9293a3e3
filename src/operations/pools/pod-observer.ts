import type { Term } from '../../platform/leadership/term';
import { type Cluster, ClusterError } from './kubernetes/cluster';
import type { ObservedPod } from './kubernetes/observed-pod';
import { PodListCache } from './kubernetes/pod-list-cache';
import type { PodsRepository } from './pods.repository';
import type { PoolsQueries } from './pools.queries';

/**
 * Lists our pods, for one term: those in the pools' namespace, and those left in former namespaces. The latter count as
 * outdated, so they finish their builds and are replaced one by one.
 */
export class PodObserver {
  private readonly present: PodListCache;
  private former?: Map<string, PodListCache>;
  private readonly outdated = new Set<string>();

  constructor(
    private readonly term: Term,
    readonly cluster: Cluster,
    private readonly installation: string,
    private readonly pods: PodsRepository,
    private readonly queries: PoolsQueries,
    private readonly onChange: () => void,
  ) {
    this.present = new PodListCache(cluster, installation, onChange);
  }

  async read(): Promise<Map<string, ObservedPod>> {
    const former = (this.former ??= await this.openFormer());
    const pods = new Map(await this.present.read());
    const refusals = new Map<string, ClusterError>();
    for (const [namespace, list] of former) {
      try {
        const left = await list.read();
        for (const [name, pod] of left) pods.set(name, pod);
        await (left.size > 0 ? this.markOutdated([...left.keys()]) : this.drop(namespace));
      } catch (error) {
        if (!(error instanceof ClusterError && error.status === 403)) throw error;
        refusals.set(namespace, error);
      }
    }
    for (const [namespace, refusal] of refusals) await this.dropForbidden(namespace, refusal, pods);
    return pods;
  }

  invalidate(): void {
    for (const list of this.lists()) list.invalidate();
  }

  close(): void {
    for (const list of this.lists()) list.close();
  }

  private lists(): PodListCache[] {
    return [this.present, ...(this.former?.values() ?? [])];
  }

  private async openFormer(): Promise<Map<string, PodListCache>> {
    const { cluster, installation, onChange } = this;
    const names = await this.term.transaction(async (tx) => {
      await this.pods.addNamespace(tx, cluster.namespace);
      return this.pods.namespacesExcept(tx, cluster.namespace);
    });
    return new Map(names.map((name) => [name, new PodListCache(cluster.inNamespace(name), installation, onChange)]));
  }

  private async markOutdated(names: string[]): Promise<void> {
    if (names.every((name) => this.outdated.has(name))) return;
    await this.term.transaction((tx) => this.pods.markOutdated(tx, names));
    for (const name of names) this.outdated.add(name);
  }

  /**
   * Forgets a former namespace that we may no longer list. A pod that no list shows would pass for deleted, and its builds would
   * run twice. So the pools stand still for as long as the controller of such a pod answers.
   */
  private async dropForbidden(
    namespace: string,
    refusal: ClusterError,
    listed: Map<string, ObservedPod>,
  ): Promise<void> {
    const answering = await this.term.transaction((tx) => this.queries.answeringPods(tx));
    if (answering.every((pod) => listed.has(pod))) return this.drop(namespace);
    const cure = 'grant the rights there again, or drain and delete those pods yourself';
    throw new ClusterError(`pods are left in the former namespace ${namespace}: ${cure} (${refusal.message})`, 403);
  }

  private async drop(namespace: string): Promise<void> {
    if (!(await this.term.transaction((tx) => this.pods.deleteNamespaceUnlessPodUnconfirmed(tx, namespace)))) return;
    this.former?.get(namespace)?.close();
    this.former?.delete(namespace);
  }
}
