import { Injectable } from '@nestjs/common';
import { lockKeys } from '../../platform/crypto/keys.repository';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import {
  type EncryptedColumn,
  keyIdsAfter,
  lockEncryptedValue,
  rowsEncryptedWith,
  setEncryptedValue,
} from '../../platform/database/encrypted-column';
import { finishKeyRotation, readKeys } from '../../platform/database/installation.repository';
import type { Transaction } from '../../platform/database/transaction';
import { PacedTransactions } from '../../platform/leadership/paced-transactions';
import { Log } from '../../platform/logging/log';
import { Loops } from '../../platform/loops/loops';
import { qualifiedNameOf } from './encrypted-columns';
import type { ReencryptionProgress } from './reencryption-progress.entity';
import { ReencryptionProgressRepository } from './reencryption-progress.repository';

/** The most rows that one batch looks at. */
const ROWS_PER_BATCH = 1000;
/** A batch goes on taking locks for this long, but re-encrypts a few values at least, to make progress on a slow database. */
const BATCH_MS = 30;
const MIN_VALUES_PER_BATCH = 10;

const isFull = (before: ReencryptionProgress, now: ReencryptionProgress, beganAt: number) =>
  now.reencrypted - before.reencrypted >= MIN_VALUES_PER_BATCH && performance.now() - beganAt > BATCH_MS;

/**
 * Re-encrypts stored values with the new key, while this instance leads. Once a rotation has begun, nothing more is
 * encrypted with the old key, and all that was is committed. So here a cursor over ids misses nothing.
 */
@Injectable()
export class Reencryptor {
  constructor(
    loops: Loops,
    private readonly progress: ReencryptionProgressRepository,
    private readonly database: Database,
    private readonly secrets: Secrets,
    private readonly log: Log,
  ) {
    loops.onLeader({ name: 'sealing with the new key', everyMs: 1000 }, (term) =>
      this.runOnce(new PacedTransactions(term)),
    );
  }

  private async runOnce(transactions: PacedTransactions): Promise<void> {
    if (!(await readKeys(this.database))?.oldKeyId) return;
    while (await transactions.run((tx) => this.batch(tx)));
    await transactions.run((tx) => this.finish(tx));
  }

  /** Returns whether there was anything to do. */
  private async batch(tx: Transaction): Promise<boolean> {
    const { oldKeyId } = await lockKeys(tx);
    const next = (await this.progress.list(tx)).find(({ progress }) => !progress.done);
    if (!oldKeyId || !next) return false;
    const { column, progress } = next;
    const after = await (column.walked
      ? this.walk(tx, column, progress, oldKeyId)
      : this.search(tx, column, progress, oldKeyId));
    await this.progress.save(tx, after);
    return true;
  }

  private async walk(
    tx: Transaction,
    column: EncryptedColumn,
    before: ReencryptionProgress,
    oldKeyId: string,
  ): Promise<ReencryptionProgress> {
    const rows = await keyIdsAfter(tx, column, before.afterId, ROWS_PER_BATCH);
    const progress = { ...before };
    const beganAt = performance.now();
    for (const { id, keyId } of rows) {
      progress.afterId = id;
      if (keyId !== oldKeyId) continue;
      const outcome = await this.reencrypt(tx, column, [id], oldKeyId);
      if (outcome !== 'changed') progress[outcome]++;
      if (isFull(before, progress, beganAt)) return progress;
    }
    return { ...progress, done: rows.length < ROWS_PER_BATCH };
  }

  /** A row's primary key may change, so the column is done only when one search of all of it finds nothing to re-encrypt. */
  private async search(
    tx: Transaction,
    column: EncryptedColumn,
    before: ReencryptionProgress,
    oldKeyId: string,
  ): Promise<ReencryptionProgress> {
    const rows = await rowsEncryptedWith(tx, column, oldKeyId);
    const progress = { ...before, damaged: 0 };
    const beganAt = performance.now();
    for (const row of rows) {
      const outcome = await this.reencrypt(tx, column, row, oldKeyId);
      if (outcome !== 'changed') progress[outcome]++;
      if (isFull(before, progress, beganAt)) break;
    }
    return { ...progress, done: progress.damaged === rows.length };
  }

  /** Gives `changed` if another transaction has replaced or deleted the value since it was listed. */
  private async reencrypt(tx: Transaction, column: EncryptedColumn, rowKey: unknown[], oldKeyId: string) {
    const value = await lockEncryptedValue(tx, column, rowKey);
    if (!value?.startsWith(oldKeyId)) return 'changed';
    let text: string;
    try {
      text = this.secrets.decrypt(value);
    } catch {
      this.log.warn('a damaged value stays as it is, as no key opens it', {
        place: qualifiedNameOf(column),
        row: rowKey,
      });
      return 'damaged';
    }
    await setEncryptedValue(tx, column, rowKey, await this.secrets.encrypt(tx, text));
    return 'reencrypted';
  }

  private async finish(tx: Transaction): Promise<void> {
    const { keyId, oldKeyId } = await lockKeys(tx);
    // The rotation may have been turned back since the last batch.
    if (!oldKeyId || (await this.progress.list(tx)).some(({ progress }) => !progress.done)) return;
    await finishKeyRotation(tx);
    tx.afterCommit(() => this.log.info('the key is rotated; JSCHED_OLD_SECRET_KEY may go', { keyId, oldKeyId }));
  }
}
