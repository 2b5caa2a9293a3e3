import { servesTenant, whyTenantIsNotServed } from '../../../fleet/controllers/controller.entity';
import type { Filter } from '../rule';

/** A tenant's code runs only on the controllers that serve the tenant. */
export const servesTenantFilter: Filter = {
  reason: 'other_tenants',
  objection: ({ controller }, { tenant }) =>
    servesTenant(controller, tenant) ? null : whyTenantIsNotServed(controller),
  blocksWholeTenant: () => true,
};
