import type { Gate } from '../../snapshot/placement-target';

export const heldBuildGate: Gate = {
  reason: 'held',
  objection: ({ held }) =>
    held ? 'it may have run before the database was restored; an admin can release or cancel it' : null,
};
