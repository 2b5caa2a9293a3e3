import type { Transaction } from './transaction';

// Rows that modules of different areas lock to wait for each other.

/** Edits of jobs, tenants, the fleet and the keys run one at a time. */
export const lockConfiguration = (tx: Transaction) => tx.rows('SELECT id FROM installation FOR UPDATE');

/** Waits for the placements under way, and holds back the next until the transaction ends. */
export const lockPlacement = (tx: Transaction) => tx.rows('SELECT revision FROM scheduling FOR UPDATE');

/** Edits of one tenant's webhooks and secrets run one at a time. */
export const lockTenant = (tx: Transaction, tenant: string) =>
  tx.rows('SELECT name FROM tenants WHERE name = ? FOR UPDATE', [tenant]);

/**
 * Waits for an edit of the configuration, and holds back the next, while other callers of this go on. To save a round trip it
 * also gives the time at which the last real restore was noticed.
 */
export async function shareConfigurationLock(tx: Transaction): Promise<{ restoredAt: Date | null }> {
  const [row] = await tx.rows<{ restoredAt: Date | null }>(
    'SELECT id, (SELECT MAX(noticedAt) FROM restores WHERE NOT falseAlarm) AS restoredAt FROM installation LOCK IN SHARE MODE',
  );
  return { restoredAt: row?.restoredAt ?? null };
}
