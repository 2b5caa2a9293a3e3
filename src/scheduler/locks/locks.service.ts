import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { groupBy } from '../../platform/util/group-by';
import type { Lane } from '../../queue/lane';
import type { Claim } from './claim';
import { ClaimsQueries } from './claims.queries';
import { forgottenOf } from './forgotten-locks';
import type { TenantLocks } from './lock-table';
import { LocksRepository } from './locks.repository';
import type { ResourceState } from './resource.entity';
import { ResourcesRepository } from './resources.repository';

/** By tenant. */
export type FleetLocks = Pick<ReadonlyMap<string, TenantLocks>, 'get'>;

/** Reads the locks on any instance, and takes those with which a build is placed. */
@Injectable()
export class LocksService {
  constructor(
    private readonly locks: LocksRepository,
    private readonly claims: ClaimsQueries,
    private readonly resources: ResourcesRepository,
    private readonly fleet: FleetService,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Of the tenants, or of all. It may lack a lock that is being taken, which the table's key then shows. */
  async read(tenants?: string[]): Promise<FleetLocks> {
    if (tenants?.length === 0) return new Map();
    return this.byTenant(...(await Promise.all([this.resources.states(tenants), this.readClaims({ tenants })])));
  }

  /** Of each tenant that has claims. */
  async readClaimed(): Promise<TenantLocks[]> {
    const claims = await this.readClaims({});
    const tenants = [...new Set(claims.map(({ tenant }) => tenant))];
    const all = await this.byTenant(tenants.length > 0 ? await this.resources.states(tenants) : [], claims);
    return tenants.map(all.get);
  }

  async ofTenant(tenant: string): Promise<TenantLocks> {
    return (await this.read([tenant])).get(tenant) ?? { resources: [], claims: [] };
  }

  async readClaims(only: Parameters<ClaimsQueries['find']>[0]): Promise<Claim[]> {
    const claims = await this.claims.find(only);
    if (claims.length === 0) return [];
    const held = groupBy(await this.locks.held(only.tenants), ({ claimId }) => claimId);
    return claims.map((claim) => ({ ...claim, names: held.get(claim.id)?.map(({ name }) => name) ?? [] }));
  }

  /** For the lane's head, in the transaction that has opened its attempt. Throws `LockTaken`. */
  async takeForPlacement(tx: Transaction, { tenant, head, resources }: Lane, names: string[]): Promise<void> {
    const attemptId = await this.claims.newAttemptOf(tx, head.id);
    if (!attemptId || !resources || 'refusal' in resources) return;
    const [request, createdAt] = [{ wants: [resources.want], variable: resources.variable }, this.clock.now()];
    const id = await this.locks.add(tx, { tenant, attemptId, questionId: null, request, createdAt });
    await this.locks.grant(tx, { id, tenant }, names, createdAt);
    this.announce(tx);
  }

  announce(tx: Transaction): void {
    tx.afterCommit(() => this.events.emit('locks.changed', {}));
  }

  /** What the holder finds in its environment: all names in `V`, each in `V0`, `V1`…, and its properties in `V0_NAME`. */
  async variablesOf({ tenant, names, request: { variable } }: Claim): Promise<Record<string, string>> {
    if (!variable || names.length === 0) return {};
    const defined = new Map((await this.resources.named(tenant, names)).map((it) => [it.name, it.properties]));
    const each = names.flatMap((name, index) => [
      [`${variable}${index}`, name],
      ...Object.entries(defined.get(name) ?? {}).map(([key, value]) => [`${variable}${index}_${key}`, value]),
    ]);
    return Object.fromEntries([[variable, names.join(',')], ...each]);
  }

  /** For an attempt that was placed with its job's resources. */
  async variablesOfAttempt(tenant: string, attemptId: number): Promise<Record<string, string>> {
    const [claim] = await this.readClaims({ tenants: [tenant], attemptId, ofJobs: true });
    return claim ? this.variablesOf(claim) : {};
  }

  private async byTenant(resources: (ResourceState & { tenant: string })[], claims: Claim[]) {
    const [defined, claimed] = [groupBy(resources, ({ tenant }) => tenant), groupBy(claims, ({ tenant }) => tenant)];
    const controllers = await this.fleet.all();
    const get = (tenant: string): TenantLocks => ({
      resources: defined.get(tenant) ?? [],
      claims: claimed.get(tenant) ?? [],
      forgotten: forgottenOf(controllers, tenant),
    });
    return { get };
  }
}
