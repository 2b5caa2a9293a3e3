import type { Gate } from '../rule';

/** A build that is held after a restore waits for a person to release it. */
export const heldBuildGate: Gate = {
  reason: 'held',
  objection: ({ held }) =>
    held ? 'it may have run before the database was restored; an admin can release or cancel it' : null,
};
