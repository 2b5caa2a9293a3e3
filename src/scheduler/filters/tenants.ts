import { serves } from '../../fleet/controller.entity';
import type { Filter } from '../placement';

export const tenants: Filter = {
  reason: 'other_tenants',
  objection: ({ controller }, { tenant }) => (serves(controller, tenant) ? null : 'is kept for other tenants'),
  toAll: () => true,
};
