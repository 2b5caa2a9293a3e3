import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Log, messageOf } from '../../platform/logging/log';
import { HALF_LOADED, refusalText } from '../../platform/database/schema-check';
import {
  MARK_COLUMNS,
  type RestoreMarks,
  resetRestoreMarker,
  restoreMarkerState,
} from '../../platform/database/restore-marker';
import { StartError } from '../../platform/config/settings';
import type { Sql } from '../../platform/database/sql';
import { HELD } from '../../queue/lane';
import { skipIds, skipNumbers } from './id-gaps';
import { StandbyRepository, type StandbyState } from './standby.repository';

function unfinished(error: unknown): never {
  throw new StartError(
    `The database was restored, and could not be made safe to run on: ${messageOf(error)}\nRemove the cause and start again.`,
  );
}

/** Makes a restored database safe to run on. An instance does nothing else before this. */
@Injectable()
export class RestoreRecovery {
  constructor(
    private readonly database: Database,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly standby: StandbyRepository,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async run(): Promise<void> {
    const era = await this.database.underStartLock(async (sql) => {
      const [marks] = await sql.rows<RestoreMarks>(`SELECT ${MARK_COLUMNS}`);
      if (!marks?.era || restoreMarkerState(marks) === 'loading') throw new StartError(refusalText(HALF_LOADED));
      return restoreMarkerState(marks) === 'broken' ? this.recover(sql).catch(unfinished) : marks.era;
    });
    this.database.startHeartbeat(era);
  }

  /** Ends the standby, as the old installation has shown no life since the restore. */
  async resume(): Promise<void> {
    await this.database.transaction((tx) => this.endStandby(tx, ['watching', 'unsure']));
  }

  /** Ends it at an operator's word. The other installation may have worked until now, so that time counts as lost too. */
  async takeOver(state: StandbyState): Promise<void> {
    if (state === 'moved') {
      await this.standby.end(this.database, [state]);
      return;
    }
    await this.database.underStartLock(async (sql) => {
      const now = this.clock.now();
      const [last] = await sql.rows<{ era: number; noticedAt: Date }>(
        'SELECT * FROM restores ORDER BY era DESC LIMIT 1',
      );
      if (!last) return;
      const lostMs = Math.max(0, this.clock.msSince(last.noticedAt));
      await skipIds(sql, lostMs);
      await sql.manager.transaction(async () => {
        if (!(await this.endStandby(sql, ['watching', 'unsure', 'copy']))) return;
        await skipNumbers(sql, last.noticedAt, lostMs);
        await sql.update('restores', { noticedAt: now }, 'era = ?', [last.era]);
      });
    });
  }

  /** A controller that the backup shows as down may long be back, so its builds get their `lossTimeout` anew. */
  private async endStandby(sql: Sql, from: StandbyState[]): Promise<boolean> {
    if (!(await this.standby.end(sql, from))) return false;
    await sql.execute("UPDATE controllers SET downSince = ? WHERE state = 'down'", [this.clock.now()]);
    return true;
  }

  /** The seal is mended last, so a start that is interrupted does it all again. Returns the new era. */
  private async recover(sql: Sql): Promise<number> {
    // This also waits for the transactions of a leader that was left running.
    await sql.execute('UPDATE leader_epoch SET epoch = 0');
    const [lease] = await sql.rows<{ renewedAt: Date | null }>('SELECT renewedAt FROM leader_lease');
    const noticedAt = this.clock.now();
    const lostMs = Math.max(0, this.clock.msSince(lease?.renewedAt ?? noticedAt));
    const lostSince = new Date(noticedAt.getTime() - lostMs);
    this.log.warn('the database was restored', { lostSince });
    await skipIds(sql, lostMs);
    await this.holdBuildsInDoubt(sql);

    // The time is above every epoch that was given out since the backup, and is an era that no backup has.
    const era = noticedAt.getTime();
    await sql.manager.transaction(async () => {
      await skipNumbers(sql, lostSince, lostMs);
      await sql.execute('UPDATE leader_lease SET epoch = GREATEST(epoch + 1, ?), expiresAt = ?, renewedAt = ?', [
        era,
        lostSince,
        noticedAt,
      ]);
      await sql.insert('restores', [{ era, lostSince, noticedAt }]);
      await this.standby.begin(sql);
      await resetRestoreMarker(sql, era);
    });
    return era;
  }

  /**
   * A build whose trigger has left is looked for as ever. It is held only if it comes back to the queue. An attempt that
   * had yet to be sent may have been since, so its marker is not used again.
   */
  private async holdBuildsInDoubt(sql: Sql): Promise<void> {
    await sql.execute(
      `UPDATE builds FORCE INDEX (spill) SET lane = CONCAT(?, SUBSTRING(lane, ?)), hot = FALSE
       WHERE status IN ('queued', 'starting') AND onLoss = 'never'`,
      [HELD, HELD.length + 1],
    );
    const unsent = await sql.rows<Pick<Attempt, 'id' | 'buildId'>>(
      'SELECT id, buildId FROM attempts WHERE openOn > 0 AND sentAt IS NULL',
    );
    const ending = { kind: 'withdrawn', reason: 'the database was restored to a time before it was sent' } as const;
    for (const attempt of unsent)
      await this.database.transaction((tx) => this.buildLifecycle.closeAttempt(tx, attempt, ending));
  }
}
