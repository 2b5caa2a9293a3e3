import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { Settings } from '../../platform/config/settings';
import { digest } from '../../platform/crypto/digest';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { isDatabaseUnavailable, isDuplicate } from '../../platform/database/database-errors';
import { STATEMENT_BYTES } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { sizeText } from '../../platform/text/size-text';
import { counted, quoted } from '../../platform/text/words';
import type { StoredFile } from '../lifecycle/build-files';
import type { Upload } from './upload.entity';
import { UploadsRepository } from './uploads.repository';

/** How long an upload waits for a build. */
const UNUSED_MS = DAY_MS;
/** A tenant's uploads that wait for a build may be this many, and as large as the files of this many builds. */
const MAX_UNUSED = { files: 10_000, builds: 8 };

type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

/** An upload whose bytes have all arrived. */
interface Arrived {
  chunksKey: string;
  chunks: number;
  cipherKey: string;
  file: StoredFile;
}

/** It also decrypts. A key serves one file, so the counter can start at zero, and the file's SHA-256 shows any change. */
const cipherOf = (key: string) => createCipheriv('aes-256-ctr', Buffer.from(key, 'hex'), Buffer.alloc(16));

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
 * has them, and so that a backup has them if it has their builds. Each is encrypted with a key of its own, so a key
 * rotation rewrites no chunk.
 */
@Injectable()
export class UploadsService {
  /** In bytes, for all files of a build together. */
  readonly limit: number;

  constructor(
    private readonly database: Database,
    private readonly repository: UploadsRepository,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.limit = settings.env.JSCHED_FILE_LIMIT_BYTES;
  }

  /** `taken` is how much of the limit the build's other files have used. */
  async store(tenant: string, name: string, pieces: Pieces, taken = 0): Promise<StoredFile> {
    const [chunksKey, cipherKey] = [randomBytes(16).toString('hex'), randomBytes(32).toString('hex')];
    const draft = { id: chunksKey, tenant, name, size: 0, sha256: null, chunksKey, secret: null };
    await this.repository.insert({ ...draft, expiresAt: this.clock.in(UNUSED_MS) });
    try {
      await this.checkQuota(tenant);
      const [hash, cipher] = [createHash('sha256'), cipherOf(cipherKey)];
      let [size, chunks] = [0, 0];
      for await (const bytes of this.inChunks(pieces, this.limit - taken)) {
        // The size is stored first, so that uploads which arrive at the same time count for each other.
        await this.repository.update(draft.id, { size: size + bytes.length });
        await this.checkQuota(tenant);
        await this.repository.addChunk({ chunksKey, start: size, bytes: cipher.update(bytes) });
        hash.update(bytes);
        [size, chunks] = [size + bytes.length, chunks + 1];
      }
      const sha256 = hash.digest('hex');
      const file = { id: digest(tenant, name, sha256), name, size, sha256 };
      const damaged = await this.damagedChunksOf(file);
      const complete = () =>
        this.database.transaction((tx) => this.complete(tx, { chunksKey, chunks, cipherKey, file }, damaged));
      await complete().catch((error: unknown) => (isDuplicate(error) ? complete() : Promise.reject(error as Error)));
      return file;
    } finally {
      // If this fails, the draft still expires.
      await this.discard(draft.id).catch(() => undefined);
    }
  }

  /** Throws `DamagedUpload` before the last chunk unless all is as it was uploaded. */
  async *read(file: StoredFile): AsyncGenerator<Buffer> {
    yield* this.chunksOf(await this.repository.find(file.id), file);
  }

  private async *chunksOf(upload: Upload | null, file: StoredFile): AsyncGenerator<Buffer> {
    if (file.size === 0) return;
    if (!upload?.secret) throw new DamagedUpload(file);
    const [hash, cipher] = [createHash('sha256'), cipherOf(this.secrets.decrypt(upload.secret))];
    for (let start = 0; start < file.size;) {
      const stored = await this.repository.chunkAt(upload.chunksKey, start);
      if (!stored?.length) throw new DamagedUpload(file);
      const bytes = cipher.update(stored);
      hash.update(bytes);
      start += bytes.length;
      if (start >= file.size && hash.digest('hex') !== file.sha256) throw new DamagedUpload(file);
      yield bytes;
    }
  }

  private async checkQuota(tenant: string): Promise<void> {
    const { count, bytes } = await this.repository.unusedOf(tenant, this.clock.now());
    const most = MAX_UNUSED.builds * this.limit;
    if (count <= MAX_UNUSED.files && bytes <= most) return;
    throw new Problem(
      413,
      'limit',
      `The tenant's uploads that no build has yet may be ${counted(MAX_UNUSED.files, 'file')} with ${sizeText(most)} in all ` +
        `(${MAX_UNUSED.builds} times JSCHED_FILE_LIMIT_BYTES). Submit their builds, or wait: each is deleted after a day.`,
    );
  }

  /** The `chunksKey` of the file's earlier upload, if there is one that can't be read. */
  private async damagedChunksOf(file: StoredFile): Promise<string | undefined> {
    const earlier = await this.repository.find(file.id);
    try {
      if (earlier) for await (const _ of this.chunksOf(earlier, file));
      return undefined;
    } catch (error) {
      if (isDatabaseUnavailable(error)) throw error;
      return earlier?.chunksKey;
    }
  }

  private async discard(draftId: string): Promise<void> {
    // The lock waits for a commit whose answer was lost, and which may yet make the draft the file.
    const draft = await this.database.transaction((tx) => this.repository.lock(tx, draftId));
    if (!draft) return;
    while (await this.repository.deleteSomeChunks(this.database, draft.chunksKey));
    await this.repository.delete(this.database, draft);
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

  /**
   * The draft becomes the file, unless that is stored already. One that is damaged, or is being deleted, swaps its chunks
   * with the draft.
   */
  private async complete(tx: Transaction, arrived: Arrived, damagedChunks?: string): Promise<void> {
    const { chunksKey, chunks, cipherKey, file } = arrived;
    const secret = await this.secrets.encrypt(tx, cipherKey);
    const { expiresAt } = (await this.repository.lock(tx, chunksKey)) ?? {};
    // A failover of the database may have lost some.
    if (!expiresAt || expiresAt < this.clock.now() || (await this.repository.countChunks(tx, chunksKey)) !== chunks)
      throw new Problem(503, 'unavailable', 'A part of the file was lost while it arrived. Send it again.');
    const renewed = { expiresAt: this.clock.in(UNUSED_MS) };
    const earlier = await this.repository.lock(tx, file.id);
    if (earlier?.sha256 && earlier.chunksKey !== damagedChunks) return this.repository.update(file.id, renewed, tx);
    await this.repository.update(earlier?.id ?? chunksKey, { ...file, ...renewed, chunksKey, secret }, tx);
    if (earlier) await this.repository.update(chunksKey, { chunksKey: earlier.chunksKey }, tx);
  }
}
