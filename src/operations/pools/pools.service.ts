import { Inject, Injectable } from '@nestjs/common';
import { stringify } from 'yaml';
import { EventCenter } from '../../events/event-center';
import { servesTenant, type TenantScope } from '../../fleet/controllers/controller.entity';
import { ControllersRepository } from '../../fleet/controllers/controllers.repository';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { type Plan, planOf } from '../../gateway/http/plan';
import { checkPrecondition, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { TenantsService } from '../../gateway/tenants/tenants.service';
import { Settings } from '../../platform/config/settings';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { lockConfiguration } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import { CLUSTER, type Cluster, ClusterError } from './kubernetes/cluster';
import { PodLauncher } from './pod-launcher';
import { PodsRepository } from './pods.repository';
import { poolEtag } from './pool';
import { PoolReader } from './pool-reader';
import type { PoolSpec } from './pools.dto';
import { PoolsRepository } from './pools.repository';

/** As YAML with sorted keys, so that their order makes no difference. */
const textOf = (value: unknown) => stringify(value, { sortMapEntries: true, aliasDuplicateObjects: false }).trimEnd();

/** Saves and deletes pools. Only the leader touches their pods. */
@Injectable()
export class PoolsService {
  constructor(
    @Inject(CLUSTER) private readonly cluster: Cluster | null,
    private readonly reader: PoolReader,
    private readonly pools: PoolsRepository,
    private readonly pods: PodsRepository,
    private readonly controllers: ControllersRepository,
    private readonly podLauncher: PodLauncher,
    private readonly fleet: FleetService,
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly settings: Settings,
    private readonly clock: Clock,
    tenants: TenantsService,
  ) {
    tenants.onRemoval((tx, tenant) => this.dropTenant(tx, tenant));
  }

  async plan(name: string, spec: PoolSpec): Promise<Plan> {
    await this.dryRun(name, spec);
    const old = (await this.reader.read()).find((pool) => pool.name === name && !pool.closing);
    const shown = (it: PoolSpec) => ({ ...it, template: textOf(it.template) });
    const plan = planOf(old ? shown(old) : null, shown(spec));
    if (plan.action !== 'none') this.checkArtifacts(spec);
    return plan;
  }

  /** Also ends a backoff, and forgets what earlier pods had. Returns warnings, if Kubernetes would not start a pod now. */
  async save(name: string, spec: PoolSpec, expected: Precondition): Promise<string[]> {
    const warnings = await this.dryRun(name, spec);
    this.checkArtifacts(spec);
    const revision = digest(textOf(spec.template), spec.capabilities, spec.tenants);
    await this.database.transaction(async (tx) => {
      // Registrations take the same lock, so a pod joins either before the change, and has its tenants narrowed, or after it.
      await lockConfiguration(tx);
      const old = await this.pools.lock(tx, name);
      checkPrecondition(expected, old && poolEtag({ ...old.spec, closing: old.closing }), `The pool "${name}"`);
      await this.pools.save(tx, { name, spec, revision, createdAt: this.clock.now() });
      await this.narrowTenants(tx, name, { tenants: spec.tenants, sharing: await this.fleet.sharingTenants(tx) });
    });
    this.fleet.announceChange(0);
    this.events.emit('pool.changed', {});
    return warnings;
  }

  /** The leader drains and removes the pool's pods, and then deletes its row. */
  async delete(name: string): Promise<void> {
    if (!(await this.pools.markClosing(name))) throw Problem.notFound(`pool "${name}"`);
    if (!this.cluster) await this.pools.deleteIfWithoutPods(name);
    this.events.emit('pool.changed', {});
  }

  /**
   * A pod stops serving a tenant at once. It never takes on a new tenant, as its disk holds what the others left. So a pod that
   * has lost a tenant stays outdated even if the change is undone.
   */
  private async narrowTenants(tx: Transaction, pool: string, wanted: TenantScope): Promise<void> {
    for (const { id, pod, tenants: had } of await this.controllers.findOfPool(tx, pool)) {
      const before = { tenants: had, sharing: wanted.sharing };
      const tenants = (had ?? wanted.tenants)?.filter((it) => servesTenant(before, it) && servesTenant(wanted, it));
      if (!tenants || tenants.length === had?.length) continue;
      await this.controllers.setTenants(tx, id, tenants);
      if (pod) await this.pods.markOutdated(tx, [pod]);
    }
  }

  /** A pool that named only this tenant then serves none. */
  private async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    for (const { name, spec } of await this.pools.list(tx))
      if (spec.tenants?.includes(tenant))
        await this.pools.setSpec(tx, name, { ...spec, tenants: spec.tenants.filter((other) => other !== tenant) });
  }

  /** Refuses a pool that would lose artifacts without saying so. Emptying a pool is always allowed. */
  private checkArtifacts({ max, acceptArtifactLoss }: PoolSpec): void {
    const { JSCHED_ARTIFACT_DIR: folder, JSCHED_ARTIFACT_S3_ENDPOINT: endpoint } = this.settings.env;
    if (folder || endpoint || acceptArtifactLoss || max === 0) return;
    const message =
      "must be true, or an artifact store be set (docs/operating/artifact-store.md): without one, a build's artifacts go with its pod";
    throw Problem.field('acceptArtifactLoss', message, 409, 'no_artifact_store');
  }

  /** Only a pod that is wrong in itself is refused: an outage or a full quota must not keep anyone from lowering `max`. */
  private async dryRun(name: string, { template }: PoolSpec): Promise<string[]> {
    if (!this.cluster)
      throw new Problem(
        409,
        'pools_off',
        'Pools are off. Set JSCHED_POOL_NAMESPACE on every instance, and restart them.',
      );
    try {
      await this.podLauncher.dryRun(this.cluster, name, template);
      return [];
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      if (error.status === 400 || error.status === 422)
        throw Problem.field('template', `is refused by Kubernetes: ${error.message}`, 422, 'invalid_template');
      return [`Kubernetes would not start its pod now: ${error.message}.`];
    }
  }
}
