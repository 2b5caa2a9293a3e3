import type { Transaction } from './transaction';

/** Edits of jobs, of tenants, of the fleet and of the keys take turns. */
export const lockConfiguration = (tx: Transaction) => tx.rows('SELECT id FROM installation FOR UPDATE');

/** Waits for the placements under way, and holds back the next until the transaction ends. */
export const lockPlacement = (tx: Transaction) => tx.rows('SELECT revision FROM scheduling FOR UPDATE');

/** Edits of one tenant's things take turns. */
export const lockTenant = (tx: Transaction, tenant: string) =>
  tx.rows('SELECT name FROM tenants WHERE name = ? FOR UPDATE', [tenant]);
