import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { KB } from '../../platform/util/sizes';
import type { Build } from '../lifecycle/build.entity';
import { LogsRepository } from './logs.repository';

/** How much of a log is held in memory while the caller doesn't read. */
const PIECE_BYTES = 64 * KB;
/** How many database connections the reads of long logs take together. */
const LONG_READS = 4;
const isUtf8Continuation = (byte: number | undefined) => byte !== undefined && (byte & 0xc0) === 0x80;

export function checkLogKept({ id, logRemoved }: Pick<Build, 'id' | 'logRemoved'>): void {
  if (logRemoved)
    throw new Problem(410, 'log_removed', `The log of build ${id} was deleted for its age (JSCHED_KEEP_LOGS_DAYS).`);
}

/** Reads builds' archived logs. */
@Injectable()
export class LogReader {
  private readonly longReads = new KeyedMutex();

  constructor(private readonly logs: LogsRepository) {}

  size(buildId: number): Promise<number> {
    return this.logs.sizeOf(buildId);
  }

  /** The nearest offset at or after `offset` that is not inside a character. */
  async boundary(buildId: number, offset: number, size: number): Promise<number> {
    if (offset >= size) return size;
    const next = await buffer(this.read(buildId, offset, Math.min(offset + 3, size)));
    let skipped = 0;
    while (skipped < 3 && isUtf8Continuation(next[skipped])) skipped++;
    return offset + skipped;
  }

  /** The bytes from `start` to `stop`. A line stands in for the middle of a log that was over the limit. */
  async *read(buildId: number, start: number, stop: number): AsyncGenerator<Buffer> {
    for (let at = start; at < stop;) {
      const next = () => this.logs.chunksBetween(buildId, at, Math.min(at + PIECE_BYTES, stop));
      const chunks = await (stop - start <= PIECE_BYTES
        ? next()
        : this.longReads.run(String(buildId % LONG_READS), next));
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
}
