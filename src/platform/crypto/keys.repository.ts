import type { KeyIds, Keyring } from './keyring';
import { StartError } from '../config/settings';
import { isTableMissing } from '../database/database-errors';
import { type Sql } from '../database/sql';
import type { Transaction } from '../database/transaction';

export interface KeysInUse extends KeyIds {
  rotatedAt: Date | null;
}

/** Null for a database on which no instance has started. It reads any version of the schema. */
export async function readKeys(sql: Sql): Promise<KeysInUse | null> {
  const [row] = await sql
    .rows<Partial<KeysInUse> & { keyId: string }>('SELECT * FROM installation')
    .catch((error: unknown) => (isTableMissing(error) ? [] : Promise.reject(error)));
  return row ? { keyId: row.keyId, oldKeyId: row.oldKeyId ?? null, rotatedAt: row.rotatedAt ?? null } : null;
}

/** The keys, which stay as they are until the transaction ends. Only with `alone` may it change them. */
export async function lockKeys(tx: Transaction, { alone = false } = {}): Promise<KeysInUse> {
  await tx.rows(`SELECT singleton FROM key_lock ${alone ? 'FOR UPDATE' : 'LOCK IN SHARE MODE'}`);
  const keys = await readKeys(tx);
  if (!keys) throw new Error('the table "installation" is empty');
  return keys;
}

export function requireKeys(keyring: Keyring, inUse: KeyIds | null): void {
  const fault = inUse && keyring.faultWith(inUse);
  if (fault) throw new StartError(`${fault.message}\n${fault.cure}`);
}
