import { Injectable } from '@nestjs/common';
import { LOG_START, type LogCursor, type LogPiece } from '../../jenkins/client/log-calls';
import { Settings } from '../../platform/config/settings';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import type { Attempt } from '../lifecycle/attempt.entity';
import { AttemptsRepository } from '../lifecycle/attempts.repository';
import type { BuildLog } from './build-log.entity';
import { LogsRepository } from './logs.repository';

const CHUNK_BYTES = 256 * 1024;
/** A larger piece has a transaction to itself, so that it delays no other build's step. */
const MAX_SHARED_BYTES = 16 * 1024;

/** Begins the line that separates an attempt's log from the one before. */
export const attemptHeading = (number: number): string => `[Jenkins Scheduler] Attempt ${number}, on `;

/** Archives executions' logs in the database. A build's offsets run on across its attempts. */
@Injectable()
export class LogWriter {
  constructor(
    private readonly logs: LogsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly settings: Settings,
  ) {}

  /** Stores what `read` gives after the stored cursor. `mask` masks a text, and may leave its end for the next call. */
  async catchUp(
    term: Term,
    attempt: Attempt,
    mask: (bytes: Buffer, isWhole: boolean) => Promise<Buffer>,
    read: (cursor: LogCursor) => AsyncIterable<LogPiece>,
  ): Promise<void> {
    const { id: attemptId, buildId } = attempt;
    const stored = await this.logs.find(buildId);
    let row: BuildLog =
      stored?.attemptId === attemptId ? stored : { ...LOG_START, buildId, size: stored?.size ?? 0, attemptId };
    let heading = row !== stored && row.size > 0 ? `\n${attemptHeading(attempt.number)}${attempt.controller}\n` : '';
    let cursor: LogCursor = row;
    let pending = Buffer.alloc(0);

    const flush = async (last: boolean) => {
      const shown = await mask(pending, last);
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
      await this.append(term, next, bytes);
      row = next;
    };
    for await (const piece of read(cursor)) {
      pending = Buffer.concat([pending, piece.bytes]);
      cursor = piece.cursor;
      if (pending.length >= CHUNK_BYTES) await flush(false);
    }
    if (pending.length > 0 || cursor.anchor !== row.anchor || cursor.length !== row.length) await flush(true);
  }

  private async append(term: Term, row: BuildLog, bytes: Buffer): Promise<void> {
    const { buildId, attemptId, size } = row;
    const store = async (tx: Transaction) => {
      // Under the lock of the attempt, so that nothing is added once it is closed and the log called complete.
      if (!(await this.attempts.keepOpen(tx, attemptId))) return false;
      await this.logs.append(tx, row, bytes);
      // A log that is over the limit keeps its beginning and its end.
      const half = this.settings.env.JSCHED_LOG_LIMIT_BYTES / 2;
      if (size > 2 * half) await this.logs.deleteChunksBetween(tx, buildId, half, size - half);
      return true;
    };
    if (!(await (bytes.length > MAX_SHARED_BYTES ? term.transaction(store) : term.step(buildId, store))))
      throw new LogClosed();
  }
}

/** The attempt was closed while its log was being read. */
export class LogClosed extends Error {}
