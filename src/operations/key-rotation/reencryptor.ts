import { Injectable } from '@nestjs/common';
import { PacedTransactions } from '../../platform/leadership/paced-transactions';
import { Database } from '../../platform/database/database';
import { lockKeys, readKeys } from '../../platform/crypto/keys.repository';
import { Log } from '../../platform/logging/log';
import { Loops } from '../../platform/loops/loops';
import { Secrets } from '../../platform/crypto/secrets';
import { overwriting, type Transaction } from '../../platform/database/transaction';
import { type ReencryptionProgress, readProgress } from './reencryption-progress.repository';
import { qualifiedNameOf, type EncryptedColumn } from './encrypted-columns';

/** The most rows that one batch looks at. */
const WINDOW = 1000;
/** A batch goes on taking locks for this long, but seals enough values to get on where every statement is slow. */
const BATCH_MS = 30;
const LEAST_VALUES = 10;

const isFull = (before: ReencryptionProgress, now: ReencryptionProgress, beganAt: number) =>
  now.resealed - before.resealed >= LEAST_VALUES && performance.now() - beganAt > BATCH_MS;

/**
 * Moves values from the old key to the new one, while this instance leads. No value is sealed with the old key once a
 * rotation has begun, and all that were are committed. So here a cursor over ids misses nothing.
 */
@Injectable()
export class Reencryptor {
  constructor(
    loops: Loops,
    private readonly database: Database,
    private readonly secrets: Secrets,
    private readonly log: Log,
  ) {
    loops.onLeader({ name: 'sealing with the new key', everyMs: 1000 }, (term) =>
      this.runOnce(new PacedTransactions(term)),
    );
  }

  private async runOnce(batches: PacedTransactions): Promise<void> {
    if (!(await readKeys(this.database))?.oldKeyId) return;
    while (await batches.run((tx) => this.batch(tx)));
    await batches.run((tx) => this.finish(tx));
  }

  /** Returns whether there was anything to do. */
  private async batch(tx: Transaction): Promise<boolean> {
    const { oldKeyId } = await lockKeys(tx);
    const next = (await readProgress(tx)).find(({ progress }) => !progress.done);
    if (!oldKeyId || !next) return false;
    const { column, progress } = next;
    const after = await (column.walked
      ? this.walk(tx, column, progress, oldKeyId)
      : this.search(tx, column, progress, oldKeyId));
    await tx.upsert('resealing', [after], overwriting(after));
    return true;
  }

  private async walk(
    tx: Transaction,
    sealed: EncryptedColumn,
    before: ReencryptionProgress,
    oldKeyId: string,
  ): Promise<ReencryptionProgress> {
    const { table, column, key } = sealed;
    const rows = await tx.rows<{ id: number; keyId: string | null }>(
      `SELECT ${key[0]} AS id, LEFT(${column}, 8) AS keyId FROM ${table} FORCE INDEX (PRIMARY)
       WHERE ${key[0]} > ? ORDER BY ${key[0]} LIMIT ${WINDOW}`,
      [before.afterId],
    );
    const progress = { ...before };
    const beganAt = performance.now();
    for (const { id, keyId } of rows) {
      progress.afterId = id;
      if (keyId !== oldKeyId) continue;
      const outcome = await this.reencrypt(tx, sealed, [id], oldKeyId);
      if (outcome !== 'changed') progress[outcome]++;
      if (isFull(before, progress, beganAt)) return progress;
    }
    return { ...progress, done: rows.length < WINDOW };
  }

  /** A row may move to another key, so the column is done only when one look at all of it finds nothing to seal. */
  private async search(
    tx: Transaction,
    sealed: EncryptedColumn,
    before: ReencryptionProgress,
    oldKeyId: string,
  ): Promise<ReencryptionProgress> {
    const { table, column, key } = sealed;
    const rows = await tx.rows<object>(`SELECT ${key.join()} FROM ${table} WHERE ${column} LIKE ?`, [`${oldKeyId}.%`]);
    const progress = { ...before, damaged: 0 };
    const beganAt = performance.now();
    for (const row of rows) {
      const outcome = await this.reencrypt(tx, sealed, Object.values(row), oldKeyId);
      if (outcome !== 'changed') progress[outcome]++;
      if (isFull(before, progress, beganAt)) break;
    }
    return { ...progress, done: progress.damaged === rows.length };
  }

  private async reencrypt(tx: Transaction, sealed: EncryptedColumn, keyValues: unknown[], oldKeyId: string) {
    const { table, column, key } = sealed;
    const where = key.map((name) => `${name} = ?`).join(' AND ');
    const [row] = await tx.rows<{ value: string | null }>(
      `SELECT ${column} AS value FROM ${table} WHERE ${where} FOR UPDATE`,
      keyValues,
    );
    if (!row?.value?.startsWith(oldKeyId)) return 'changed';
    let text: string;
    try {
      text = this.secrets.decrypt(row.value);
    } catch {
      this.log.warn('a damaged value stays as it is, as no key opens it', {
        place: qualifiedNameOf(sealed),
        row: keyValues,
      });
      return 'damaged';
    }
    await tx.update(table, { [column]: await this.secrets.encrypt(tx, text) }, where, keyValues);
    return 'resealed';
  }

  private async finish(tx: Transaction): Promise<void> {
    const { keyId, oldKeyId } = await lockKeys(tx);
    // The rotation may have been turned back since the last batch.
    if (!oldKeyId || (await readProgress(tx)).some(({ progress }) => !progress.done)) return;
    await tx.execute('UPDATE installation SET oldKeyId = NULL');
    tx.afterCommit(() => this.log.info('the key is rotated; JSCHED_OLD_SECRET_KEY may go', { keyId, oldKeyId }));
  }
}
