import type { Transaction } from './transaction';

// Rows that modules of different areas lock to wait for each other.

/** Edits of jobs, tenants, the fleet and the keys run one at a time. */
export const lockConfiguration = (tx: Transaction) => tx.rows('SELECT id FROM installation FOR UPDATE');

/** Waits for the placements under way, and holds back the next until the transaction ends. */
export const lockPlacement = (tx: Transaction) => tx.rows('SELECT revision FROM scheduling FOR UPDATE');

/** Edits of one tenant's webhooks and secrets run one at a time. */
export const lockTenant = (tx: Transaction, tenant: string) =>
  tx.rows('SELECT name FROM tenants WHERE name = ? FOR UPDATE', [tenant]);
