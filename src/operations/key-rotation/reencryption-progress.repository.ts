import { Injectable } from '@nestjs/common';
import type { EncryptedColumn } from '../../platform/database/encrypted-column';
import type { Transaction } from '../../platform/database/transaction';
import { ENCRYPTED_COLUMNS, qualifiedNameOf } from './encrypted-columns';
import { ReencryptionProgress } from './reencryption-progress.entity';

/** The table `resealing`. */
@Injectable()
export class ReencryptionProgressRepository {
  /** Every encrypted column, in the order in which they are done. */
  async list(tx: Transaction): Promise<{ column: EncryptedColumn; progress: ReencryptionProgress }[]> {
    const rows = await tx.manager.find(ReencryptionProgress);
    return ENCRYPTED_COLUMNS.map((column) => {
      const place = qualifiedNameOf(column);
      const notBegun = { place, afterId: 0, reencrypted: 0, damaged: 0, done: false };
      return { column, progress: rows.find((row) => row.place === place) ?? notBegun };
    });
  }

  async save(tx: Transaction, progress: ReencryptionProgress): Promise<void> {
    await tx.manager.upsert(ReencryptionProgress, progress, ['place']);
  }

  async deleteAll(tx: Transaction): Promise<void> {
    await tx.manager.deleteAll(ReencryptionProgress);
  }
}
