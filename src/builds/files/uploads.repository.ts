import { Injectable } from '@nestjs/common';
import { In, IsNull, LessThanOrEqual } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { filesOf, type StoredFile } from '../lifecycle/build-files';
import type { Build } from '../lifecycle/build.entity';
import { UploadChunk } from './upload-chunk.entity';
import { UploadUse } from './upload-use.entity';
import { Upload } from './upload.entity';

export type WholeUpload = StoredFile & Pick<Upload, 'tenant'>;

/** This many chunks are 16 MB at most. */
export const CHUNKS_AT_ONCE = 16;
const FOR_UPDATE = { mode: 'pessimistic_write' } as const;

/** The tables `uploads`, `upload_chunks` and `upload_uses`. Whoever uses or deletes an upload locks its row first. */
@Injectable()
export class UploadsRepository {
  constructor(private readonly database: Database) {}

  find(id: string): Promise<Upload | null> {
    return this.database.manager.findOneBy(Upload, { id });
  }

  lock(tx: Transaction, id: string): Promise<Upload | null> {
    return tx.manager.findOne(Upload, { where: { id }, lock: FOR_UPDATE });
  }

  /** Those of the uploads that are whole, by id. None is deleted before the transaction ends. */
  async lockWhole(tx: Transaction, ids: string[]): Promise<Map<string, WholeUpload>> {
    if (ids.length === 0) return new Map();
    const rows = await tx.rows<WholeUpload>(
      'SELECT id, tenant, name, size, sha256 FROM uploads WHERE id IN (?) AND sha256 IS NOT NULL LOCK IN SHARE MODE',
      [ids],
    );
    return new Map(rows.map((row) => [row.id, row]));
  }

  async insert(upload: Omit<Upload, 'rowId'>): Promise<void> {
    await this.database.insertMany(Upload, [upload]);
  }

  /** The tenant's uploads that wait for a build, with those that are still arriving. */
  async unusedOf(tenant: string, now: Date): Promise<{ count: number; bytes: number }> {
    const [row] = await this.database.rows<{ count: string; bytes: string | null }>(
      `SELECT COUNT(*) AS count, SUM(size) AS bytes FROM uploads u WHERE tenant = ? AND expiresAt > ?
       AND NOT EXISTS (SELECT 1 FROM upload_uses WHERE uploadId = u.id)`,
      [tenant, now],
    );
    return { count: Number(row?.count), bytes: Number(row?.bytes) };
  }

  async update(id: string, changes: Partial<Upload>, sql: Sql = this.database): Promise<void> {
    await sql.manager.update(Upload, { id }, changes);
  }

  /** Leaves a row that has been given other chunks meanwhile. */
  async delete(sql: Sql, { id, chunksKey }: Upload): Promise<void> {
    await sql.manager.delete(Upload, { id, chunksKey });
  }

  expiredBy(time: Date, take: number): Promise<Upload[]> {
    return this.database.manager.find(Upload, { where: { expiresAt: LessThanOrEqual(time) }, take });
  }

  async addChunk(chunk: UploadChunk): Promise<void> {
    await this.database.insertMany(UploadChunk, [chunk]);
  }

  async chunkAt(chunksKey: string, start: number): Promise<Buffer | undefined> {
    return (await this.database.manager.findOneBy(UploadChunk, { chunksKey, start }))?.bytes;
  }

  countChunks(tx: Transaction, chunksKey: string): Promise<number> {
    return tx.manager.countBy(UploadChunk, { chunksKey });
  }

  deleteSomeChunks(sql: Sql, chunksKey: string, limit = CHUNKS_AT_ONCE): Promise<number> {
    return sql.execute('DELETE FROM upload_chunks WHERE chunksKey = ? ORDER BY start LIMIT ?', [chunksKey, limit]);
  }

  async addUses(tx: Transaction, builds: Pick<Build, 'id' | 'files'>[]): Promise<void> {
    const uses = builds.flatMap((build) => {
      const ids = new Set(Object.values(filesOf(build)).map(({ id }) => id));
      return [...ids].map((uploadId) => ({ buildId: build.id, uploadId }));
    });
    await tx.insertMany(UploadUse, uses);
  }

  isUsed(tx: Transaction, uploadId: string): Promise<boolean> {
    return tx.manager.existsBy(UploadUse, { uploadId });
  }

  /** Their uploads expire `now`, except one that was sent again lately, and may be about to get a build. */
  async deleteUsesOf(tx: Transaction, buildIds: number[], now: Date): Promise<void> {
    const uses = await tx.manager.findBy(UploadUse, { buildId: In(buildIds) });
    if (uses.length === 0) return;
    const id = In(uses.map(({ uploadId }) => uploadId));
    await tx.manager.find(Upload, { select: { id: true }, where: { id }, lock: FOR_UPDATE });
    await tx.manager.update(Upload, { id, expiresAt: IsNull() }, { expiresAt: now });
    await tx.manager.delete(UploadUse, { buildId: In(buildIds) });
  }
}
