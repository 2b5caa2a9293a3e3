import { Injectable } from '@nestjs/common';
import type { Upload } from '../../builds/files/upload.entity';
import { CHUNKS_AT_ONCE, UploadsRepository } from '../../builds/files/uploads.repository';
import type { Transaction } from '../../platform/database/transaction';
import type { PacedTransactions } from '../../platform/leadership/paced-transactions';

const UPLOADS_AT_ONCE = 100;

/** Deletes the uploads that never got a build, and those whose last build was deleted. */
@Injectable()
export class UploadRetention {
  constructor(private readonly uploads: UploadsRepository) {}

  async remove(transactions: PacedTransactions, now: Date): Promise<number> {
    let removed = 0;
    for (;;) {
      const expired = await this.uploads.expiredBy(now, UPLOADS_AT_ONCE);
      for (const { id } of expired) {
        const upload = await transactions.run((tx) => this.withdraw(tx, id, now));
        if (!upload) continue;
        const deleteSome = (tx: Transaction, limit: number) =>
          this.uploads.deleteSomeChunks(tx, upload.chunksKey, limit);
        await transactions.deleteInBatches(deleteSome, CHUNKS_AT_ONCE);
        await transactions.run((tx) => this.uploads.delete(tx, upload));
        removed++;
      }
      if (expired.length < UPLOADS_AT_ONCE) return removed;
    }
  }

  /** Returns the upload if it is to go. From then on no build can get it. */
  private async withdraw(tx: Transaction, id: string, now: Date): Promise<Upload | null> {
    const upload = await this.uploads.lock(tx, id);
    if (!upload?.expiresAt || upload.expiresAt > now) return null;
    const isUsed = await this.uploads.isUsed(tx, id);
    await this.uploads.update(id, isUsed ? { expiresAt: null } : { sha256: null }, tx);
    return isUsed ? null : upload;
  }
}
