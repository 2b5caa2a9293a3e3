import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { aboutField } from '../../../gateway/http/fields';
import { Problem } from '../../../gateway/http/problem';
import type { PluginRelease } from '../../../jenkins/client/plugin-calls';
import { readPluginFile } from '../../../jenkins/client/plugin-file';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { WantedPlugin } from '../operation';

const CHUNK_BYTES = 1024 * 1024;

export interface PluginFile extends PluginRelease {
  sha256: string;
  size: number;
  uploadedBy: string;
  uploadedAt: Date;
}

const sha256Of = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

/** Uploaded `.hpi` files. They are in the database, so that any leader can install them. */
@Injectable()
export class PluginFilesService {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  list(): Promise<PluginFile[]> {
    return this.database.rows('SELECT * FROM plugin_files ORDER BY name, uploadedAt');
  }

  async add(bytes: Buffer, uploadedBy: string): Promise<PluginFile> {
    const { name, version, requiredCore } = aboutField('body', () => readPluginFile(bytes));
    const sha256 = sha256Of(bytes);
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
      await this.database.execute('INSERT IGNORE INTO plugin_file_chunks VALUES (?)', [
        [sha256, start, bytes.subarray(start, start + CHUNK_BYTES)],
      ]);
    const file = { sha256, name, version, requiredCore, size: bytes.length, uploadedBy, uploadedAt: this.clock.now() };
    await this.database.execute(`REPLACE INTO plugin_files (${Object.keys(file).join(', ')}) VALUES (?)`, [
      Object.values(file),
    ]);
    return file;
  }

  async wanted(digests: string[]): Promise<WantedPlugin[]> {
    const files = await this.list();
    return [...new Set(digests)].map((file) => {
      const found = files.find(({ sha256 }) => sha256 === file);
      if (!found) throw Problem.field('files', `names ${file}, which has not been uploaded`, 404, 'not_found');
      return { name: found.name, version: found.version, requiredCore: found.requiredCore, file };
    });
  }

  /** Null if it is no longer whole. */
  async read(sha256: string): Promise<Buffer<ArrayBuffer> | null> {
    const chunks: Buffer[] = [];
    for (;;) {
      const [row] = await this.database.rows<{ bytes: Buffer }>(
        'SELECT bytes FROM plugin_file_chunks WHERE sha256 = ? AND start = ?',
        [sha256, chunks.length * CHUNK_BYTES],
      );
      if (!row) break;
      chunks.push(row.bytes);
    }
    const bytes = Buffer.concat(chunks);
    return sha256Of(bytes) === sha256 ? bytes : null;
  }

  async remove(sha256: string): Promise<void> {
    const [user] = await this.database.rows<{ id: number }>(
      "SELECT id FROM operations WHERE status = 'running' AND LOCATE(?, task)",
      [sha256],
    );
    if (user) throw new Problem(409, 'in_use', `Operation ${user.id} is installing the file.`);
    if (!(await this.database.execute('DELETE FROM plugin_files WHERE sha256 = ?', [sha256])))
      throw Problem.notFound(`plugin file ${sha256}`);
    await this.database.execute('DELETE FROM plugin_file_chunks WHERE sha256 = ?', [sha256]);
  }
}
