import { serves, unservedWords } from '../../fleet/controller.entity';
import type { Filter } from '../placement';

export const tenants: Filter = {
  reason: 'other_tenants',
  objection: ({ controller }, { tenant }) => (serves(controller, tenant) ? null : unservedWords(controller)),
  toAll: () => true,
};
