import type { Sql } from '../../platform/database/sql';
import type { Term } from '../../platform/leadership/term';
import { type Cluster, ClusterError } from './kubernetes/cluster';
import { PodListCache } from './kubernetes/pod-list-cache';
import type { ObservedPod } from './kubernetes/observed-pod';

/** Enters the present namespace, and returns the others that may hold our pods. */
async function formerNamespaces(sql: Sql, present: string): Promise<string[]> {
  await sql.execute('INSERT IGNORE INTO pod_namespaces SELECT era, ? FROM aa_seal', [present]);
  const rows = await sql.rows<{ name: string }>(
    'SELECT name FROM pod_namespaces WHERE era = (SELECT era FROM aa_seal) AND name <> ?',
    [present],
  );
  return rows.map(({ name }) => name);
}

/** Not while a pod is being made, as an earlier leader may have asked for it there. Returns whether it is forgotten. */
async function forgetNamespace(sql: Sql, name: string): Promise<boolean> {
  const statement = 'DELETE FROM pod_namespaces WHERE name = ? AND NOT EXISTS (SELECT 1 FROM pods WHERE uid IS NULL)';
  return (await sql.execute(statement, [name])) > 0;
}

async function answeringPods(sql: Sql): Promise<string[]> {
  const rows = await sql.rows<{ pod: string }>("SELECT pod FROM controllers WHERE pod IS NOT NULL AND state <> 'down'");
  return rows.map(({ pod }) => pod);
}

/**
 * Our pods, for one term: those in the pools' namespace, and those left where it was before. The latter count as
 * outdated, so they finish their builds and are replaced one by one.
 */
export class PodObserver {
  private readonly present: PodListCache;
  private former?: Map<string, PodListCache>;
  private readonly outdated = new Set<string>();

  constructor(
    private readonly term: Term,
    private readonly cluster: Cluster,
    private readonly installation: string,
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
    const names = await this.term.transaction((tx) => formerNamespaces(tx, cluster.namespace));
    return new Map(names.map((name) => [name, new PodListCache(cluster.inNamespace(name), installation, onChange)]));
  }

  private async markOutdated(names: string[]): Promise<void> {
    if (names.every((name) => this.outdated.has(name))) return;
    await this.term.transaction((tx) => tx.update('pods', { revision: '' }, 'name IN (?)', [names]));
    for (const name of names) this.outdated.add(name);
  }

  /** A pod that no list shows would pass for deleted, and its builds would run twice. So all waits while one answers. */
  private async dropForbidden(
    namespace: string,
    refusal: ClusterError,
    listed: Map<string, ObservedPod>,
  ): Promise<void> {
    if ((await this.term.transaction(answeringPods)).every((pod) => listed.has(pod))) return this.drop(namespace);
    const cure = 'grant the rights there again, or drain and delete those pods yourself';
    throw new ClusterError(`pods are left in the former namespace ${namespace}: ${cure} (${refusal.message})`, 403);
  }

  private async drop(namespace: string): Promise<void> {
    if (!(await this.term.transaction((tx) => forgetNamespace(tx, namespace)))) return;
    this.former?.get(namespace)?.close();
    this.former?.delete(namespace);
  }
}
