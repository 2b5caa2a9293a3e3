import { type Caller, DEFAULT_TENANT } from '../http/caller';
import { slug } from '../http/fields';
import { isForTenants, type RouteInfo } from '../http/route';
import type { Transaction } from '../../platform/database/transaction';

/** The tenant in whose trail a change is recorded. A route for operators acts on the fleet, whatever `X-Tenant` says. */
export function trailOf({ access, aboutTenant }: RouteInfo, { tenant }: Caller, params: { name?: string }): string {
  if (aboutTenant) return slug.parse(params.name);
  return isForTenants(access) ? tenant : DEFAULT_TENANT;
}

/** Gives a removed tenant's entries to the operators, so that the next tenant of its name can't read them. */
export const handOverTrail = (tx: Transaction, tenant: string): Promise<number> =>
  tx.execute(
    "UPDATE audit_entries SET details = JSON_SET(details, '$.removedTenant', ?), tenant = ? WHERE tenant = ?",
    [tenant, DEFAULT_TENANT, tenant],
  );
