import { hostname } from 'node:os';
import { Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { Loops } from './loops';
import type { Sql } from '../database/sql';

const CURRENT = 'ABS(TIMESTAMPDIFF(SECOND, seenAt, UTC_TIMESTAMP(3))) < 15';

export interface FailingLoop {
  name: string;
  instance: string;
  trouble: string;
}

export const FAILING_LOOP_CURE =
  "The instance's log has each failure in full. Mend the cause, or cancel the build or edit the job that is named. It is tried again by itself.";

export const readFailingLoops = (sql: Sql): Promise<FailingLoop[]> =>
  sql.rows(`SELECT name, instance, trouble FROM failing_loops WHERE ${CURRENT} ORDER BY name, instance`);

/** Stores which of this instance's loops keep failing, for the leader's alert and for the doctor. */
@Injectable()
export class FailingLoops {
  private readonly instance = `${hostname()}:${process.pid}`;
  private stored: string[] = [];

  constructor(
    private readonly loops: Loops,
    private readonly database: Database,
  ) {
    loops.onEveryInstance({ name: 'reporting failing loops', everyMs: 1000 }, () => this.store());
  }

  private async store(): Promise<void> {
    const rows = this.loops.all.flatMap((loop) => {
      const trouble = loop.persistentFailure();
      return trouble ? { name: loop.options.name, trouble } : [];
    });
    if (rows.length + this.stored.length === 0) return;
    await this.database.transaction(async (tx) => {
      await tx.execute(`DELETE FROM failing_loops WHERE (instance = ? AND name IN (?)) OR NOT ${CURRENT}`, [
        this.instance,
        ['', ...this.stored],
      ]);
      for (const { name, trouble } of rows)
        await tx.execute('REPLACE INTO failing_loops VALUES (?, UTC_TIMESTAMP(3))', [[name, this.instance, trouble]]);
    });
    this.stored = rows.map(({ name }) => name);
  }
}
