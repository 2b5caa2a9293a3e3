import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DEFAULT_TENANT } from '../../gateway/http/access';
import { TokensRepository } from '../../gateway/tenants/tokens.repository';
import { newToken } from '../../gateway/tenants/tokens.service';
import { Settings } from '../../platform/config/settings';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import type { Term } from '../../platform/leadership/term';
import { type Cluster, ClusterError } from './kubernetes/cluster';
import { podManifestOf, type PodTemplate } from './kubernetes/pod-template';
import { PodLifecycle } from './pod-lifecycle';
import type { Pod } from './pod.entity';
import { PodsRepository } from './pods.repository';
import type { PoolState } from './pool';
import { PoolSettings } from './pool-settings';
import { PoolsQueries } from './pools.queries';

/** Creates a pool's pods, each with its row and an enrolment token of its own. */
@Injectable()
export class PodLauncher {
  constructor(
    private readonly lifecycle: PodLifecycle,
    private readonly pods: PodsRepository,
    private readonly tokens: TokensRepository,
    private readonly queries: PoolsQueries,
    private readonly installation: Installation,
    private readonly settings: Settings,
    private readonly poolSettings: PoolSettings,
    private readonly clock: Clock,
  ) {}

  /** Returns whether Kubernetes has confirmed the pod. */
  async launch(term: Term, cluster: Cluster, pool: PoolState): Promise<boolean> {
    const token = newToken();
    const pod = await this.insertPod(term, pool, token);
    try {
      const uid = await cluster.create(this.manifest(pool.template, pod, token));
      await this.lifecycle.record(term, pod, { uid });
      this.lifecycle.announce('a pod was started', pod);
      return true;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      const cause = `Kubernetes ${error.isRefusal ? 'refused it' : "didn't confirm it"}: ${error.message}`;
      await this.lifecycle.recordStartFailure(term, pod, cause);
      // Without an answer the pod may yet appear.
      if (error.isRefusal) await this.lifecycle.retire(term, pod);
      return false;
    }
  }

  /** Has Kubernetes validate a pod from the template, without creating it. */
  async dryRun(cluster: Cluster, pool: string, template: PodTemplate): Promise<void> {
    const pod = { pool, name: `${pool}-trial`, controller: `${pool}-1` };
    await cluster.create(this.manifest(template, pod, 'none'), 'All');
  }

  /**
   * A pod's name is new each time, so that no late request can hit its successor. Its controller takes the lowest free
   * number, so that reports and metrics don't fill with names.
   */
  private insertPod(term: Term, { name: pool, revision }: PoolState, token: string): Promise<Pod> {
    return term.transaction(async (tx) => {
      const taken = await this.queries.takenControllerNames(tx, pool);
      let number = 1;
      while (taken.has(`${pool}-${number}`)) number++;
      const controller = `${pool}-${number}`;
      const [name, createdAt] = [`${controller}-${randomBytes(4).toString('hex')}`, this.clock.now()];
      const pod = {
        name,
        pool,
        controller,
        revision,
        createdAt,
        uid: null,
        note: null,
        refusal: null,
        readyAt: null,
        drainCause: null,
      };
      await this.pods.insert(tx, pod);
      const hash = sha256(token);
      await this.tokens.insert(tx, {
        tenant: DEFAULT_TENANT,
        name,
        role: 'enrolment',
        controllers: 1,
        hash,
        createdAt,
        pod: name,
      });
      return pod;
    });
  }

  private manifest(template: PodTemplate, pod: Pick<Pod, 'pool' | 'name' | 'controller'>, token: string): object {
    const schedulerUrl = this.poolSettings.env.JSCHED_POOL_SCHEDULER_URL ?? this.settings.publicUrl;
    return podManifestOf(template, { ...pod, token, schedulerUrl, installation: this.installation.id });
  }
}
