import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import type { Build } from '../lifecycle/attempt.entity';
import { Problem } from '../../gateway/http/problem';
import { Database } from '../../platform/database/database';
import { KB } from '../../platform/util/sizes';
import { KeyedMutex } from '../../platform/util/keyed-mutex';

/** What a reader holds while its caller doesn't read. */
const PIECE_BYTES = 64 * KB;
const CHUNKS_AT_ONCE = 500;
/** The database connections that long logs take, however many read them. */
const LONG_READS = 4;
const continues = (byte: number | undefined) => byte !== undefined && (byte & 0xc0) === 0x80;

/** A chunk, or the part of it that was asked for. */
interface Chunk {
  start: number;
  bytes: Buffer;
}

export function checkLogKept({ id, logRemoved }: Pick<Build, 'id' | 'logRemoved'>): void {
  if (logRemoved)
    throw new Problem(410, 'log_removed', `The log of build ${id} was deleted for its age (JSCHED_KEEP_LOGS_DAYS).`);
}

@Injectable()
export class LogReader {
  private readonly turns = new KeyedMutex();

  constructor(private readonly database: Database) {}

  async size(buildId: number): Promise<number> {
    const [log] = await this.database.rows<{ size: number }>('SELECT size FROM logs WHERE buildId = ?', [buildId]);
    return log?.size ?? 0;
  }

  /** The nearest offset at or after `offset` that is not inside a character. */
  async boundary(buildId: number, offset: number, size: number): Promise<number> {
    if (offset >= size) return size;
    const next = await buffer(this.read(buildId, offset, Math.min(offset + 3, size)));
    let skipped = 0;
    while (skipped < 3 && continues(next[skipped])) skipped++;
    return offset + skipped;
  }

  /** The bytes from `start` to `stop`. A line stands in for the middle of a log that was over the limit. */
  async *read(buildId: number, start: number, stop: number): AsyncGenerator<Buffer> {
    for (let at = start; at < stop;) {
      const next = () => this.chunks(buildId, at, Math.min(at + PIECE_BYTES, stop));
      const chunks = await (stop - start <= PIECE_BYTES ? next() : this.turns.run(String(buildId % LONG_READS), next));
      if (chunks.length === 0) return;
      for (const chunk of chunks) {
        if (chunk.start > at)
          yield Buffer.from(
            `\n[Jenkins Scheduler] ${Math.min(chunk.start, stop) - at} bytes of the log are left out here.\n`,
          );
        if (chunk.bytes.length > 0) yield chunk.bytes;
        at = chunk.start + chunk.bytes.length;
        if (at >= stop) return;
      }
    }
  }

  /** What is stored between two offsets. If they end in the part that was left out, the chunk after it comes too, empty. */
  private chunks(buildId: number, from: number, to: number): Promise<Chunk[]> {
    const last = `SELECT stop FROM log_chunks WHERE buildId = ${buildId} AND stop >= ${to} ORDER BY stop LIMIT 1`;
    return this.database.rows(
      `SELECT GREATEST(start, ${from}) AS start,
         SUBSTRING(bytes, GREATEST(${from} - start, 0) + 1, ${to} - GREATEST(start, ${from})) AS bytes
       FROM log_chunks WHERE buildId = ${buildId} AND stop > ${from} AND stop <= COALESCE((${last}), ${to})
       ORDER BY stop LIMIT ${CHUNKS_AT_ONCE}`,
    );
  }
}
