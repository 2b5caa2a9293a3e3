import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import type { SeriesName } from './fact-format';
import { ReportBlock } from './report-block.entity';

/** A block takes no more facts once it has this many, as each addition writes the whole block again. */
export const FULL_BLOCK_FACTS = 2000;

export type BlockHeader = Pick<ReportBlock, 'id' | 'day' | 'count'>;

/** Reads and writes `report_blocks`. */
@Injectable()
export class ReportBlockRepository {
  constructor(private readonly database: Database) {}

  /** The index `by_day` holds all these columns, so no block is read. */
  findHeaders(sql: Sql, series: SeriesName, fromDay: number, beganBefore: Date): Promise<BlockHeader[]> {
    return sql.rows(
      'SELECT id, day, count FROM report_blocks FORCE INDEX (by_day) WHERE series = ? AND day >= ? AND earliest < ?',
      [series, fromDay, beganBefore],
    );
  }

  findByIds(ids: number[]): Promise<ReportBlock[]> {
    return this.database.manager.findBy(ReportBlock, { id: In(ids) });
  }

  /** Adds the facts to a block of their day that is not full, without reading it, or else begins a new block. */
  async append(sql: Sql, addition: Omit<ReportBlock, 'id'>): Promise<void> {
    const { series, day, earliest, count, facts } = addition;
    const appended = await sql.execute(
      `UPDATE report_blocks SET facts = CONCAT(facts, ?), count = count + ?, earliest = LEAST(earliest, CAST(? AS DATETIME(3)))
       WHERE series = ? AND day = ? AND count < ${FULL_BLOCK_FACTS} LIMIT 1`,
      [facts, count, earliest, series, day],
    );
    if (!appended) await sql.insertMany(ReportBlock, [addition]);
  }
}
