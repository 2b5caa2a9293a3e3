import { hostname } from 'node:os';
import { Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { replaceFailingLoops } from './failing-loops.repository';
import { Loops } from './loops';

export const FAILING_LOOP_CURE =
  "The instance's log has each failure in full. Mend the cause, or cancel the build or edit the job that is named. It is tried again by itself.";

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
    await this.database.transaction((tx) => replaceFailingLoops(tx, this.instance, this.stored, rows));
    this.stored = rows.map(({ name }) => name);
  }
}
