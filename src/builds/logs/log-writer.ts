import { Injectable } from '@nestjs/common';
import type { Attempt } from '../lifecycle/attempt.entity';
import { LOG_START, type LogCursor, type LogPiece } from '../../jenkins/client/log-calls';
import { batched } from '../../platform/util/batched';
import { Database } from '../../platform/database/database';
import { Settings } from '../../platform/config/settings';
import type { Term } from '../../platform/leadership/term';
import { overwriting, type Transaction } from '../../platform/database/transaction';

const CHUNK_BYTES = 256 * 1024;
/** A larger piece has a transaction to itself, so that it delays no other build's step. */
const MOST_SHARED_BYTES = 16 * 1024;

type LogRow = LogCursor & { size: number; attemptId: number };

/** Begins the line that parts an attempt's log from the one before. */
export const attemptHeading = (number: number): string => `[Jenkins Scheduler] Attempt ${number}, on `;

/** Copies executions' logs into the database. A build's offsets run on across its attempts. */
@Injectable()
export class LogWriter {
  private readonly rowOf = batched(async (buildIds: readonly number[]) => {
    const rows = await this.database.rows<LogRow & { buildId: number }>('SELECT * FROM logs WHERE buildId IN (?)', [
      buildIds,
    ]);
    return buildIds.map((id) => rows.find(({ buildId }) => buildId === id));
  });

  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  /** Stores what `read` gives after the stored cursor. `hide` masks a text, and may leave its end for the next call. */
  async catchUp(
    term: Term,
    attempt: Attempt,
    hide: (bytes: Buffer, isWhole: boolean) => Promise<Buffer>,
    read: (cursor: LogCursor) => AsyncIterable<LogPiece>,
  ): Promise<void> {
    const stored = await this.rowOf(attempt.buildId);
    let row: LogRow =
      stored?.attemptId === attempt.id ? stored : { ...LOG_START, size: stored?.size ?? 0, attemptId: attempt.id };
    let heading = row !== stored && row.size > 0 ? `\n${attemptHeading(attempt.number)}${attempt.controller}\n` : '';
    let cursor: LogCursor = row;
    let pending = Buffer.alloc(0);

    const flush = async (last: boolean) => {
      const shown = await hide(pending, last);
      const bytes = Buffer.concat([Buffer.from(heading), shown]);
      pending = pending.subarray(shown.length);
      heading = '';
      const next = {
        ...row,
        anchor: cursor.anchor,
        taken: cursor.taken - pending.length,
        length: cursor.length,
        size: row.size + bytes.length,
      };
      await this.append(term, attempt.buildId, row.size, bytes, next);
      row = next;
    };
    for await (const piece of read(cursor)) {
      pending = Buffer.concat([pending, piece.bytes]);
      cursor = piece.cursor;
      if (pending.length >= CHUNK_BYTES) await flush(false);
    }
    if (pending.length > 0 || cursor.anchor !== row.anchor || cursor.length !== row.length) await flush(true);
  }

  private async append(term: Term, buildId: number, start: number, bytes: Buffer, row: LogRow): Promise<void> {
    const store = async (tx: Transaction) => {
      // Under the lock of the attempt, so that nothing is added once it is closed and the log called complete.
      const [open] = await tx.rowsFor<{ id: number }>(
        'SELECT id FROM attempts FORCE INDEX (PRIMARY) WHERE id IN (?) AND openOn IS NOT NULL LOCK IN SHARE MODE',
        'id',
        row.attemptId,
      );
      if (!open) return false;
      const { size, attemptId, anchor, taken, length } = row;
      const progress = { size, attemptId, anchor, taken, length };
      await tx.upsert('logs', [{ buildId, ...progress }], overwriting(progress));
      if (bytes.length > 0) await tx.add('log_chunks', [{ buildId, start, stop: size, bytes }]);
      const half = this.settings.env.JSCHED_LOG_LIMIT_BYTES / 2;
      if (size > 2 * half) {
        await tx.execute('DELETE FROM log_chunks WHERE buildId = ? AND stop > ? AND start >= ? AND stop <= ?', [
          buildId,
          half,
          half,
          size - half,
        ]);
      }
      return true;
    };
    if (!(await (bytes.length > MOST_SHARED_BYTES ? term.transaction(store) : term.step(buildId, store))))
      throw new LogClosed();
  }
}

/** The attempt was closed while its log was being read. */
export class LogClosed extends Error {}
