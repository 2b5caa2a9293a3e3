import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { overwriting, type Transaction } from '../../platform/database/transaction';
import { batched } from '../../platform/util/batched';
import { BuildLog } from './build-log.entity';
import { LogChunk } from './log-chunk.entity';

const CHUNKS_AT_ONCE = 500;

/** The tables `logs` and `log_chunks`. What runs for every read of a log is written by hand. */
@Injectable()
export class LogsRepository {
  /** Calls that come together share a query. */
  readonly find = batched(async (buildIds: readonly number[]) => {
    const logs = await this.database.rows<BuildLog>('SELECT * FROM logs WHERE buildId IN (?)', [buildIds]);
    return buildIds.map((id) => logs.find(({ buildId }) => buildId === id));
  });

  constructor(private readonly database: Database) {}

  async sizeOf(buildId: number): Promise<number> {
    const [log] = await this.database.rows<{ size: number }>('SELECT size FROM logs WHERE buildId = ?', [buildId]);
    return log?.size ?? 0;
  }

  /**
   * The chunks between two offsets, cut to them. If `to` lies in a part that was left out, the next chunk comes too,
   * empty.
   */
  chunksBetween(buildId: number, from: number, to: number): Promise<Pick<LogChunk, 'start' | 'bytes'>[]> {
    const last = `SELECT stop FROM log_chunks WHERE buildId = ${buildId} AND stop >= ${to} ORDER BY stop LIMIT 1`;
    return this.database.rows(
      `SELECT GREATEST(start, ${from}) AS start,
         SUBSTRING(bytes, GREATEST(${from} - start, 0) + 1, ${to} - GREATEST(start, ${from})) AS bytes
       FROM log_chunks WHERE buildId = ${buildId} AND stop > ${from} AND stop <= COALESCE((${last}), ${to})
       ORDER BY stop LIMIT ${CHUNKS_AT_ONCE}`,
    );
  }

  /** Stores the log's new state, and the bytes with which it now ends. */
  async append(tx: Transaction, log: BuildLog, bytes: Buffer): Promise<void> {
    const { buildId, size, attemptId, anchor, taken, length } = log;
    const progress = { size, attemptId, anchor, taken, length };
    await tx.upsert(BuildLog, [{ buildId, ...progress }], overwriting(progress));
    if (bytes.length > 0) await tx.add(LogChunk, [{ buildId, start: size - bytes.length, stop: size, bytes }]);
  }

  /** For made-up history: whole logs, each in one chunk. */
  static async insertWhole(sql: Sql, logs: Pick<LogChunk, 'buildId' | 'bytes'>[]): Promise<void> {
    const unread = { attemptId: 0, anchor: 0, taken: 0, length: 0 };
    await sql.insertMany(
      BuildLog,
      logs.map(({ buildId, bytes }) => ({ buildId, size: bytes.length, ...unread })),
    );
    await sql.insertMany(
      LogChunk,
      logs.map(({ buildId, bytes }) => ({ buildId, start: 0, stop: bytes.length, bytes })),
    );
  }

  /** Deletes the chunks that lie wholly between two offsets. The first condition on `stop` is for the index. */
  async deleteChunksBetween(tx: Transaction, buildId: number, from: number, to: number): Promise<void> {
    const statement = 'DELETE FROM log_chunks WHERE buildId = ? AND stop > ? AND start >= ? AND stop <= ?';
    await tx.execute(statement, [buildId, from, from, to]);
  }

  /** Returns how many chunks it deleted. */
  deleteSomeChunks(tx: Transaction, buildIds: number[], limit: number): Promise<number> {
    return tx.execute('DELETE FROM log_chunks WHERE buildId IN (?) ORDER BY buildId, stop LIMIT ?', [buildIds, limit]);
  }

  /** Delete their chunks first. */
  async deleteLogs(tx: Transaction, buildIds: number[]): Promise<void> {
    await tx.manager.delete(BuildLog, { buildId: In(buildIds) });
  }
}
