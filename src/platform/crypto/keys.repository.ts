import { StartError } from '../config/settings';
import { type KeysInUse, readKeys } from '../database/installation.repository';
import type { Sql } from '../database/sql';
import type { Transaction } from '../database/transaction';
import { KeyHolder } from './key-holder.entity';
import type { KeyIds, Keyring } from './keyring';

/** The keys, which stay as they are until the transaction ends. Only with `alone` may the transaction change them. */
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

/** An instance that has not reported for this long no longer counts as running. */
export const GONE_AFTER_S = 30;
const RUNNING = `ABS(TIMESTAMPDIFF(SECOND, seenAt, UTC_TIMESTAMP(3))) < ${GONE_AFTER_S}`;

export const runningInstances = (sql: Sql): Promise<Pick<KeyHolder, 'name' | 'keyId' | 'oldKeyId'>[]> =>
  sql.rows(`SELECT name, keyId, oldKeyId FROM key_holders WHERE ${RUNNING} ORDER BY name, id`);

export async function touchKeyHolder(
  tx: Transaction,
  { id, name, keyId, oldKeyId }: Omit<KeyHolder, 'seenAt'>,
): Promise<void> {
  await tx.execute(
    'INSERT INTO key_holders VALUES (?, UTC_TIMESTAMP(3)) ON DUPLICATE KEY UPDATE seenAt = UTC_TIMESTAMP(3)',
    [[id, name, keyId, oldKeyId]],
  );
}

export async function deleteKeyHolder(tx: Transaction, id: string): Promise<void> {
  await tx.manager.delete(KeyHolder, { id });
}

export async function deleteLapsedKeyHolders(tx: Transaction): Promise<void> {
  await tx.execute(`DELETE FROM key_holders WHERE NOT ${RUNNING}`);
}
