import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';
import { PluginFileChunk } from './plugin-file-chunk.entity';
import { PluginFile } from './plugin-file.entity';

const CHUNK_BYTES = 1024 * 1024;

/** The tables `plugin_files` and `plugin_file_chunks`. */
@Injectable()
export class PluginFilesRepository {
  constructor(private readonly database: Database) {}

  list(): Promise<PluginFile[]> {
    return this.database.manager.find(PluginFile, { order: { name: 'ASC', uploadedAt: 'ASC' } });
  }

  /** The chunks go first, so that a file is listed only once it is whole. Those of an earlier upload are left as they are. */
  async save(file: PluginFile, bytes: Buffer): Promise<void> {
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
      await this.database.execute('INSERT IGNORE INTO plugin_file_chunks VALUES (?)', [
        [file.sha256, start, bytes.subarray(start, start + CHUNK_BYTES)],
      ]);
    await this.database.manager.upsert(PluginFile, file, ['sha256']);
  }

  /** Up to the first chunk that is missing. */
  async readBytes(sha256: string): Promise<Buffer<ArrayBuffer>> {
    const chunks: Buffer[] = [];
    for (;;) {
      const chunk = await this.database.manager.findOneBy(PluginFileChunk, {
        sha256,
        start: chunks.length * CHUNK_BYTES,
      });
      if (!chunk) return Buffer.concat(chunks);
      chunks.push(chunk.bytes);
    }
  }

  /** The id of a running operation that installs the file. */
  async runningOperationUsing(sha256: string): Promise<number | undefined> {
    const [operation] = await this.database.rows<{ id: number }>(
      "SELECT id FROM operations WHERE status = 'running' AND LOCATE(?, task)",
      [sha256],
    );
    return operation?.id;
  }

  /** Returns whether there was such a file. */
  async delete(sha256: string): Promise<boolean> {
    if (!(await this.database.manager.delete(PluginFile, { sha256 })).affected) return false;
    await this.database.manager.delete(PluginFileChunk, { sha256 });
    return true;
  }
}
