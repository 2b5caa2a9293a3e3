import { servesTenant, whyTenantIsNotServed } from '../../fleet/controller.entity';
import type { Filter } from '../placement';

export const servesTenantFilter: Filter = {
  reason: 'other_tenants',
  objection: ({ controller }, { tenant }) =>
    servesTenant(controller, tenant) ? null : whyTenantIsNotServed(controller),
  blocksWholeTenant: () => true,
};
