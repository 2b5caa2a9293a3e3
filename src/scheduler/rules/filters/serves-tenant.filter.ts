import { servesTenant, whyTenantIsNotServed } from '../../../fleet/controllers/controller.entity';
import type { Filter } from '../../snapshot/placement-target';

export const servesTenantFilter: Filter = {
  reason: 'other_tenants',
  objection: ({ controller }, { tenant }) =>
    servesTenant(controller, tenant) ? null : whyTenantIsNotServed(controller),
  blocksWholeTenant: () => true,
};
