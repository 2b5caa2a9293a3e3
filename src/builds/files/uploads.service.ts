import { createHash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { Settings } from '../../platform/config/settings';
import { digest } from '../../platform/crypto/digest';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { isDuplicate } from '../../platform/database/database-errors';
import { STATEMENT_BYTES } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { sizeText } from '../../platform/text/size-text';
import { quoted } from '../../platform/text/words';
import type { StoredFile } from '../lifecycle/build-files';
import type { Upload } from './upload.entity';
import { UploadsRepository } from './uploads.repository';

/** How long an upload waits for a build. */
const UNUSED_MS = DAY_MS;
/** How long replaced chunks stay, for whoever is reading them. */
const REPLACED_MS = 3_600_000;

type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

/** The database no longer has the bytes that were uploaded. */
export class DamagedUpload extends Error {
  constructor({ name }: StoredFile) {
    super(`its file ${quoted(name)} is missing from the database, or damaged there. Submit it again with the file`);
  }
}

export const overFileLimit = (limit: number): Problem =>
  new Problem(413, 'limit', `A build's files may have ${sizeText(limit)} in all (JSCHED_FILE_LIMIT_BYTES).`);

/**
 * Stores and reads the files of file parameters, a chunk at a time. They are in the database, so that every instance
 * has them, and so that a backup has them if it has their builds.
 */
@Injectable()
export class UploadsService {
  /** In bytes, for all files of a build together. */
  readonly limit: number;

  constructor(
    private readonly database: Database,
    private readonly repository: UploadsRepository,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.limit = settings.env.JSCHED_FILE_LIMIT_BYTES;
  }

  /** `taken` is how much of the limit the build's other files have used. */
  async store(tenant: string, name: string, pieces: Pieces, taken = 0): Promise<StoredFile> {
    const chunksKey = randomBytes(16).toString('hex');
    const draft = {
      id: chunksKey,
      tenant,
      name,
      size: 0,
      sha256: null,
      chunksKey,
      expiresAt: this.clock.in(UNUSED_MS),
    };
    await this.repository.insert(draft);
    try {
      const hash = createHash('sha256');
      let [size, chunks] = [0, 0];
      for await (const bytes of this.inChunks(pieces, this.limit - taken)) {
        await this.repository.addChunk({ chunksKey, start: size, bytes });
        hash.update(bytes);
        [size, chunks] = [size + bytes.length, chunks + 1];
      }
      const sha256 = hash.digest('hex');
      const file = { id: digest(tenant, name, sha256), name, size, sha256 };
      const complete = () => this.database.transaction((tx) => this.complete(tx, draft, file, chunks));
      await complete().catch((error: unknown) => (isDuplicate(error) ? complete() : Promise.reject(error as Error)));
      return file;
    } catch (error) {
      // If this fails too, the draft still expires, only later.
      await this.repository.update(draft.id, { expiresAt: this.clock.now() }).catch(() => undefined);
      throw error;
    }
  }

  /** Throws `DamagedUpload` before the last chunk unless all is as it was uploaded. */
  async *read(file: StoredFile): AsyncGenerator<Buffer> {
    const upload = await this.repository.find(file.id);
    const hash = createHash('sha256');
    for (let start = 0; start < file.size;) {
      const bytes = upload && (await this.repository.chunkAt(upload.chunksKey, start));
      if (!bytes?.length) throw new DamagedUpload(file);
      hash.update(bytes);
      start += bytes.length;
      if (start >= file.size && hash.digest('hex') !== file.sha256) throw new DamagedUpload(file);
      yield bytes;
    }
  }

  /** Yields the pieces in one buffer of a statement's size, again and again. Throws once they are more than `room`. */
  private async *inChunks(pieces: Pieces, room: number): AsyncGenerator<Buffer> {
    const chunk = Buffer.allocUnsafe(STATEMENT_BYTES);
    let filled = 0;
    for await (const piece of pieces) {
      if ((room -= piece.length) < 0) throw overFileLimit(this.limit);
      for (let from = 0; from < piece.length;) {
        const copied = piece.copy(chunk, filled, from);
        [from, filled] = [from + copied, (filled + copied) % chunk.length];
        if (filled === 0) yield chunk;
      }
    }
    if (filled > 0) yield chunk.subarray(0, filled);
  }

  /** A file that is stored already takes the new chunks, which repairs a damaged one, and the draft gets its old ones. */
  private async complete(tx: Transaction, draft: Upload, file: StoredFile, chunks: number): Promise<void> {
    const { expiresAt } = (await this.repository.lock(tx, draft.id)) ?? {};
    // A failover of the database may have lost some.
    if (!expiresAt || expiresAt < this.clock.now() || (await this.repository.countChunks(tx, draft.id)) !== chunks)
      throw new Problem(503, 'unavailable', 'A part of the file was lost while it arrived. Send it again.');
    const whole = { ...draft, ...file, expiresAt: this.clock.in(UNUSED_MS) };
    const earlier = await this.repository.lock(tx, file.id);
    if (earlier) {
      await this.repository.update(file.id, whole, tx);
      await this.repository.update(
        draft.id,
        { chunksKey: earlier.chunksKey, expiresAt: this.clock.in(REPLACED_MS) },
        tx,
      );
    } else {
      await this.repository.delete(tx, draft);
      await this.repository.insert(whole, tx);
    }
  }
}
