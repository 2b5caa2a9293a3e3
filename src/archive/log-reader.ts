import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import type { BuildRow } from '../builds/rows';
import { Problem } from '../gateway/problem';
import { Database } from '../platform/database';

const CHUNKS_AT_ONCE = 16;
const continues = (byte: number | undefined) => byte !== undefined && (byte & 0xc0) === 0x80;

interface Chunk {
  start: number;
  stop: number;
  bytes: Buffer;
}

export function checkLogKept({ id, logRemoved }: Pick<BuildRow, 'id' | 'logRemoved'>): void {
  if (logRemoved)
    throw new Problem(410, 'log_removed', `The log of build ${id} was deleted for its age (JSCHED_KEEP_LOGS_DAYS).`);
}

@Injectable()
export class LogReader {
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
      const chunks = await this.database.rows<Chunk>(
        `SELECT start, stop, bytes FROM log_chunks WHERE buildId = ? AND stop > ? ORDER BY stop LIMIT ${stop - at < 1024 ? 2 : CHUNKS_AT_ONCE}`,
        [buildId, at],
      );
      if (chunks.length === 0) return;
      for (const chunk of chunks) {
        if (chunk.start > at)
          yield Buffer.from(
            `\n[Jenkins Scheduler] ${Math.min(chunk.start, stop) - at} bytes of the log are left out here.\n`,
          );
        if (chunk.start < stop) yield chunk.bytes.subarray(Math.max(0, at - chunk.start), stop - chunk.start);
        at = chunk.stop;
        if (at >= stop) return;
      }
    }
  }
}
