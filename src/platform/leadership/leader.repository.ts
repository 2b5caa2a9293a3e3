import type { EntityManager } from 'typeorm';
import type { Sql } from '../database/sql';
import type { Transaction } from '../database/transaction';
import { LeaderLease } from './leader-lease.entity';
import { LEASE_MS } from './lease';

// These statements are written by hand, as they go by the database's clock. `notRestored` is a condition from
// `DatabaseIdentityCheck`, which fails them once the database has been restored.

const END = `UTC_TIMESTAMP(3) + INTERVAL ${LEASE_MS * 1000} MICROSECOND`;

/** A renewal that arrives after a later one must not shorten the lease, unless its end was set by a clock that has gone back. */
export const EXTEND = `expiresAt = IF(expiresAt BETWEEN ${END} AND ${END} + INTERVAL ${LEASE_MS * 1000} MICROSECOND, expiresAt, ${END}),
  renewedAt = UTC_TIMESTAMP(3), renewals = renewals + 1`;

/** A lease that ends further ahead than any can was given by a clock that has since gone back, as in a failover. */
const LAPSED = `(expiresAt <= UTC_TIMESTAMP(3) OR expiresAt > ${END} + INTERVAL 1 SECOND)`;

/** As text, because the lease thread sends it too. It matches no row once the lease is another instance's. */
export const renewalStatement = (epoch: number, notRestored: string): string =>
  `UPDATE leader_lease SET ${EXTEND} WHERE epoch = ${epoch} AND ${notRestored}`;

export const sendRenewal = async (manager: EntityManager, statement: string): Promise<boolean> =>
  (await manager.query<{ affectedRows: number }>(statement)).affectedRows === 1;

/** Undefined while an instance holds the lease. */
export const epochOfLapsedLease = async (manager: EntityManager): Promise<number | undefined> =>
  (await manager.query<{ epoch: number }[]>(`SELECT epoch FROM leader_lease WHERE ${LAPSED}`))[0]?.epoch;

/** Returns false if another instance was faster. */
export async function takeLeaseIfLapsed(
  tx: Transaction,
  epoch: number,
  holder: string,
  notRestored: string,
): Promise<boolean> {
  const taken = await tx.execute(
    `UPDATE leader_lease SET epoch = ?, holder = ?, ${EXTEND} WHERE epoch = ? AND ${LAPSED} AND ${notRestored}`,
    [epoch, holder, epoch - 1],
  );
  if (taken) await tx.execute('UPDATE leader_epoch SET epoch = ?', [epoch]);
  return taken === 1;
}

export async function releaseLease(manager: EntityManager, epoch: number): Promise<void> {
  await manager.query('UPDATE leader_lease SET expiresAt = UTC_TIMESTAMP(3) WHERE epoch = ?', [epoch]);
}

/** The newest epoch, which can't change until the transaction ends. Undefined after a restore. */
export const lockEpoch = async (tx: Transaction, notRestored: string): Promise<number | undefined> =>
  (await tx.rows<{ epoch: number }>(`SELECT epoch FROM leader_epoch WHERE ${notRestored} LOCK IN SHARE MODE`))[0]
    ?.epoch;

/** Waits for the leader's open transactions, and makes all its later ones fail. */
export async function fenceLeader(sql: Sql): Promise<void> {
  await sql.execute('UPDATE leader_epoch SET epoch = 0');
}

export const leaseRenewedAt = async (sql: Sql): Promise<Date | null> =>
  (await sql.manager.findOneBy(LeaderLease, { singleton: 1 }))?.renewedAt ?? null;

/** After a restore: ends the lease, and raises the epoch above all that were given out since the backup. */
export async function resetLease(
  sql: Sql,
  lease: { leastEpoch: number; expiresAt: Date; renewedAt: Date },
): Promise<void> {
  await sql.execute('UPDATE leader_lease SET epoch = GREATEST(epoch + 1, ?), expiresAt = ?, renewedAt = ?', [
    lease.leastEpoch,
    lease.expiresAt,
    lease.renewedAt,
  ]);
}
