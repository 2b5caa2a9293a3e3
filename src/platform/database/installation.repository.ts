import { IsNull } from 'typeorm';
import { isTableMissing } from './database-errors';
import { InstallationRecord } from './installation.entity';
import type { Sql } from './sql';
import type { Transaction } from './transaction';

// The platform's repositories are plain functions, because they run before Nest has made any provider.

const THE_ROW = { singleton: 1 };

/** Of several instances that start together, the first one's row stays. */
export async function createInstallationIfMissing(sql: Sql, id: string, keyId: string): Promise<void> {
  await sql.execute('INSERT IGNORE INTO installation (singleton, id, keyId) VALUES (1, ?, ?)', [id, keyId]);
}

export const readInstallation = (sql: Sql): Promise<InstallationRecord> =>
  sql.manager.findOneByOrFail(InstallationRecord, THE_ROW);

export async function setSigningKeyIfMissing(tx: Transaction, signingKey: string): Promise<void> {
  await tx.manager.update(InstallationRecord, { ...THE_ROW, signingKey: IsNull() }, { signingKey });
}

export async function beginKeyRotation(tx: Transaction, keys: { keyId?: string; oldKeyId: string }): Promise<void> {
  await tx.manager.update(InstallationRecord, THE_ROW, { ...keys, rotatedAt: () => 'UTC_TIMESTAMP(3)' });
}

/** No value is encrypted with the old key any more. */
export async function finishKeyRotation(tx: Transaction): Promise<void> {
  await tx.manager.update(InstallationRecord, THE_ROW, { oldKeyId: null });
}

export type KeysInUse = Pick<InstallationRecord, 'keyId' | 'oldKeyId' | 'rotatedAt'>;

/** Null for a database on which no instance has started. Raw SQL, as it must read any version of the schema. */
export async function readKeys(sql: Sql): Promise<KeysInUse | null> {
  const [row] = await sql
    .rows<Partial<KeysInUse> & { keyId: string }>('SELECT * FROM installation')
    .catch((error: unknown) => (isTableMissing(error) ? [] : Promise.reject(error)));
  return row ? { keyId: row.keyId, oldKeyId: row.oldKeyId ?? null, rotatedAt: row.rotatedAt ?? null } : null;
}
