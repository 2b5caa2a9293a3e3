import type { Gate } from '../placement';

/** A build that slots are being gathered for counts, or the tenant's smaller builds would keep taking its place. */
export const tenantCap: Gate = {
  reason: 'tenant_cap',
  objection({ tenant, head }, scene) {
    const { maxRunning } = scene.rules.quotaOf(tenant);
    if (maxRunning === null) return null;
    const gathering = scene.seats.filter(({ reservation: it }) => it?.tenant === tenant && it.buildId !== head.id);
    if (scene.byTenant.of(tenant).size + gathering.length < maxRunning) return null;
    return `its tenant is at its cap of ${maxRunning} running build${maxRunning > 1 ? 's' : ''}`;
  },
};
