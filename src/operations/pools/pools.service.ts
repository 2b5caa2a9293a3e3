import { Inject, Injectable } from '@nestjs/common';
import { stringify } from 'yaml';
import { EventCenter } from '../../events/event-center';
import { Controller, servesTenant, type TenantScope } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { type Plan, planOf } from '../../gateway/http/plan';
import { checkPrecondition, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { digest } from '../../platform/crypto/digest';
import { lockConfiguration } from '../../platform/database/locks';
import { Settings } from '../../platform/config/settings';
import { overwriting, type Transaction } from '../../platform/database/transaction';
import { TenantsService } from '../../gateway/tenants/tenants.service';
import { CLUSTER, type Cluster, ClusterError } from './kubernetes/cluster';
import { PodLauncher } from './pod-launcher';
import { poolEtag } from './pool';
import { PoolReader } from './pool-reader';
import { type PoolSpec, storedSpec } from './pools.dto';

/** The order of a mapping's keys makes no difference. */
const textOf = (value: unknown) => stringify(value, { sortMapEntries: true, aliasDuplicateObjects: false }).trimEnd();

/**
 * A pod stops serving a tenant at once. It never takes on a new one, as it holds what the others left. So one that has
 * lost a tenant stays outdated even if the change is undone.
 */
async function narrow(tx: Transaction, pool: string, wanted: TenantScope): Promise<void> {
  for (const { id, pod, tenants: had } of await tx.manager.findBy(Controller, { pool })) {
    const before = { tenants: had, sharing: wanted.sharing };
    const tenants = (had ?? wanted.tenants)?.filter((it) => servesTenant(before, it) && servesTenant(wanted, it));
    if (!tenants || tenants.length === had?.length) continue;
    await tx.manager.update(Controller, id, { tenants });
    await tx.update('pods', { revision: '' }, 'name = ?', [pod]);
  }
}

/** A pool that named only this tenant then serves none. */
async function dropTenant(tx: Transaction, tenant: string): Promise<void> {
  for (const row of await tx.rows<{ name: string; spec: string }>('SELECT name, spec FROM pools')) {
    const spec = storedSpec(row.spec);
    if (!spec.tenants?.includes(tenant)) continue;
    const tenants = spec.tenants.filter((other) => other !== tenant);
    await tx.update('pools', { spec: JSON.stringify({ ...spec, tenants }) }, 'name = ?', [row.name]);
  }
}

async function etagIn(tx: Transaction, name: string): Promise<string | null> {
  const [row] = await tx.rows<{ spec: string; closing: number }>(
    'SELECT spec, closing FROM pools WHERE name = ? FOR UPDATE',
    [name],
  );
  return row ? poolEtag({ ...storedSpec(row.spec), closing: Boolean(row.closing) }) : null;
}

/** Saves and deletes pools. Only the leader touches their pods. */
@Injectable()
export class PoolsService {
  constructor(
    @Inject(CLUSTER) private readonly cluster: Cluster | null,
    private readonly store: PoolReader,
    private readonly podLauncher: PodLauncher,
    private readonly fleet: FleetService,
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly settings: Settings,
    private readonly clock: Clock,
    tenants: TenantsService,
  ) {
    tenants.onRemoval(dropTenant);
  }

  async plan(name: string, spec: PoolSpec): Promise<Plan> {
    await this.dryRun(name, spec);
    const old = (await this.store.read()).find((pool) => pool.name === name && !pool.closing);
    const shown = (it: PoolSpec) => ({ ...it, template: textOf(it.template) });
    const plan = planOf(old ? shown(old) : null, shown(spec));
    if (plan.action !== 'none') this.checkArtifacts(spec);
    return plan;
  }

  /** Also ends a backoff, and forgets what earlier pods had. Returns what Kubernetes has against it for now. */
  async save(name: string, spec: PoolSpec, expected: Precondition): Promise<string[]> {
    const warnings = await this.dryRun(name, spec);
    this.checkArtifacts(spec);
    const revision = digest(textOf(spec.template), spec.capabilities, spec.tenants);
    const row = {
      spec: JSON.stringify(spec),
      revision,
      learned: null,
      closing: false,
      strikes: 0,
      failure: null,
      failedAt: null,
    };
    await this.database.transaction(async (tx) => {
      // With registrations, so that a pod joins either before the change, and is narrowed, or after it.
      await lockConfiguration(tx);
      checkPrecondition(expected, await etagIn(tx, name), `The pool "${name}"`);
      await tx.upsert('pools', [{ name, ...row, createdAt: this.clock.now() }], overwriting(row));
      await narrow(tx, name, { tenants: spec.tenants, sharing: await this.fleet.sharingTenants(tx) });
    });
    this.fleet.announceChange(0);
    this.events.emit('pool.changed', {});
    return warnings;
  }

  /** Its pods are drained and removed first. */
  async delete(name: string): Promise<void> {
    if (!(await this.database.update('pools', { closing: true }, 'name = ?', [name])))
      throw Problem.notFound(`pool "${name}"`);
    if (!this.cluster)
      await this.database.execute('DELETE FROM pools WHERE name = ? AND name NOT IN (SELECT pool FROM pods)', [name]);
    this.events.emit('pool.changed', {});
  }

  /** Emptying a pool is always allowed. */
  private checkArtifacts({ max, acceptArtifactLoss }: PoolSpec): void {
    const { JSCHED_ARTIFACT_DIR: folder, JSCHED_ARTIFACT_S3_ENDPOINT: endpoint } = this.settings.env;
    if (folder || endpoint || acceptArtifactLoss || max === 0) return;
    const message =
      "must be true, or an artifact store be set (docs/artifacts.md): without one, a build's artifacts go with its pod";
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
