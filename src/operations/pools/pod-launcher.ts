import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DEFAULT_TENANT } from '../../gateway/http/caller';
import { Clock } from '../../platform/database/clock';
import { sha256 } from '../../platform/crypto/digest';
import { Installation } from '../../platform/database/installation';
import { Settings } from '../../platform/config/settings';
import type { Term } from '../../platform/leadership/term';
import { newToken } from '../../gateway/tenants/tokens.service';
import { type Cluster, ClusterError } from './kubernetes/cluster';
import { PodLifecycle } from './pod-lifecycle';
import { type PodTemplate, podManifestOf } from './kubernetes/pod-template';
import type { Pod, PoolState } from './pool';
import { PoolSettings } from './pool-settings';

/** Makes pods. */
@Injectable()
export class PodLauncher {
  constructor(
    private readonly moves: PodLifecycle,
    private readonly installation: Installation,
    private readonly settings: Settings,
    private readonly poolSettings: PoolSettings,
    private readonly clock: Clock,
  ) {}

  /** Returns whether it was made. */
  async launch(term: Term, cluster: Cluster, pool: PoolState): Promise<boolean> {
    const token = newToken();
    const row = await this.insertPod(term, pool, token);
    try {
      const uid = await cluster.create(this.manifest(pool.template, row, token));
      await this.moves.record(term, row, { uid });
      this.moves.announce('a pod was started', row);
      return true;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      const cause = `Kubernetes ${error.isRefusal ? 'refused it' : "didn't confirm it"}: ${error.message}`;
      await this.moves.recordStartFailure(term, pool, row, cause);
      // Without an answer the pod may yet appear.
      if (error.isRefusal) await this.moves.retire(term, row);
      return false;
    }
  }

  /** Has Kubernetes judge the pod, and make nothing. */
  async dryRun(cluster: Cluster, pool: string, template: PodTemplate): Promise<void> {
    const row = { pool, name: `${pool}-trial`, controller: `${pool}-1` };
    await cluster.create(this.manifest(template, row, 'none'), 'All');
  }

  /**
   * A pod's name is new each time, so that no late request can hit its successor. Its controller takes the lowest free
   * number, so that reports and metrics don't fill with names.
   */
  private insertPod(term: Term, { name: pool, revision }: PoolState, token: string): Promise<Pod> {
    return term.transaction(async (tx) => {
      const rows = await tx.rows<{ name: string }>(
        'SELECT nameKey AS name FROM controllers WHERE nameKey LIKE ? UNION SELECT controller FROM pods',
        [`${pool}-%`],
      );
      const taken = new Set(rows.map(({ name }) => name));
      let number = 1;
      while (taken.has(`${pool}-${number}`)) number++;
      const controller = `${pool}-${number}`;
      const [name, createdAt] = [`${controller}-${randomBytes(4).toString('hex')}`, this.clock.now()];
      const row = { name, pool, controller, revision, createdAt, uid: null, note: null, refusal: null, readyAt: null };
      await tx.insert('pods', [row]);
      const hash = sha256(token);
      await tx.insert('tokens', [
        { tenant: DEFAULT_TENANT, name, role: 'enrolment', controllers: 1, hash, createdAt, pod: name },
      ]);
      return row;
    });
  }

  private manifest(template: PodTemplate, row: Pick<Pod, 'pool' | 'name' | 'controller'>, token: string): object {
    const schedulerUrl = this.poolSettings.env.JSCHED_POOL_SCHEDULER_URL ?? this.settings.publicUrl;
    return podManifestOf(template, { ...row, token, schedulerUrl, installation: this.installation.id });
  }
}
