import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { aboutField } from '../../../gateway/http/fields';
import { Problem } from '../../../gateway/http/problem';
import { readPluginFile } from '../../../jenkins/client/plugin-file';
import { Clock } from '../../../platform/database/clock';
import type { WantedPlugin } from '../operation';
import type { PluginFile } from './plugin-file.entity';
import { PluginFilesRepository } from './plugin-files.repository';

const sha256Of = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

/** Uploaded `.hpi` files. They are in the database, so that any leader can install them. */
@Injectable()
export class PluginFilesService {
  constructor(
    private readonly repository: PluginFilesRepository,
    private readonly clock: Clock,
  ) {}

  list(): Promise<PluginFile[]> {
    return this.repository.list();
  }

  async add(bytes: Buffer, uploadedBy: string): Promise<PluginFile> {
    const { name, version, requiredCore } = aboutField('body', () => readPluginFile(bytes));
    const sha256 = sha256Of(bytes);
    const file = { sha256, name, version, requiredCore, size: bytes.length, uploadedBy, uploadedAt: this.clock.now() };
    await this.repository.save(file, bytes);
    return file;
  }

  /** The plugins in the files with these SHA-256 digests. */
  async wanted(digests: string[]): Promise<WantedPlugin[]> {
    const files = await this.list();
    return [...new Set(digests)].map((file) => {
      const found = files.find(({ sha256 }) => sha256 === file);
      if (!found) throw Problem.field('files', `names ${file}, which has not been uploaded`, 404, 'not_found');
      return { name: found.name, version: found.version, requiredCore: found.requiredCore, file };
    });
  }

  /** Null if the file has been deleted, or partly so. */
  async read(sha256: string): Promise<Buffer<ArrayBuffer> | null> {
    const bytes = await this.repository.readBytes(sha256);
    return sha256Of(bytes) === sha256 ? bytes : null;
  }

  async remove(sha256: string): Promise<void> {
    const operationId = await this.repository.runningOperationUsing(sha256);
    if (operationId) throw new Problem(409, 'in_use', `Operation ${operationId} is installing the file.`);
    if (!(await this.repository.delete(sha256))) throw Problem.notFound(`plugin file ${sha256}`);
  }
}
