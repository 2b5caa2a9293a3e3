import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { ControllersRepository } from '../../fleet/controllers/controllers.repository';
import { StartError } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { readRestoreMarks, resetRestoreMarker, restoreMarkerState } from '../../platform/database/restore-marker';
import { addRestore, latestRestore, setRestoreNoticedAt } from '../../platform/database/restores.repository';
import { HALF_LOADED, refusalText } from '../../platform/database/schema-check';
import { sessionTransaction } from '../../platform/database/session-transaction';
import type { Sql } from '../../platform/database/sql';
import { fenceLeader, leaseRenewedAt, resetLease } from '../../platform/leadership/leader.repository';
import { Log, messageOf } from '../../platform/logging/log';
import { IdGaps } from './id-gaps';
import { RestoreQueries } from './restore.queries';
import type { StandbyState } from './standby-state';
import { StandbyRepository } from './standby.repository';

function throwAsStartError(error: unknown): never {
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
    private readonly idGaps: IdGaps,
    private readonly builds: BuildsRepository,
    private readonly controllers: ControllersRepository,
    private readonly queries: RestoreQueries,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async run(): Promise<void> {
    const era = await this.database.underStartLock(async (sql) => {
      const marks = await readRestoreMarks(sql);
      if (!marks.era || restoreMarkerState(marks) === 'loading') throw new StartError(refusalText(HALF_LOADED));
      return restoreMarkerState(marks) === 'broken' ? this.recover(sql).catch(throwAsStartError) : marks.era;
    });
    this.database.startHeartbeat(era);
  }

  /** Ends the standby, as the old installation has shown no life since the restore. */
  async resume(): Promise<void> {
    await this.database.transaction((tx) => this.endStandby(tx, ['watching', 'unsure']));
  }

  /** Ends the standby at an operator's request. The other installation may have worked until now, so that time counts as lost too. */
  async takeOver(state: StandbyState): Promise<void> {
    if (state === 'moved') {
      await this.standby.end(this.database, [state]);
      return;
    }
    await this.database.underStartLock(async (sql) => {
      const now = this.clock.now();
      const last = await latestRestore(sql);
      if (!last) return;
      const lostMs = Math.max(0, this.clock.msSince(last.noticedAt));
      await this.idGaps.skipIds(sql, lostMs);
      await this.controllers.doubtLocks(sql);
      await sessionTransaction(sql, async () => {
        if (!(await this.endStandby(sql, ['watching', 'unsure', 'copy']))) return;
        await this.idGaps.skipBuildNumbers(sql, last.noticedAt, lostMs);
        await setRestoreNoticedAt(sql, last.era, now);
      });
    });
  }

  /** A controller that the backup shows as down may long be back, so its builds get their `lossTimeout` anew. */
  private async endStandby(sql: Sql, from: StandbyState[]): Promise<boolean> {
    if (!(await this.standby.end(sql, from))) return false;
    await this.controllers.resetDownSince(sql, this.clock.now());
    return true;
  }

  /** The restore marker is reset last, so a start that is interrupted does it all again. Returns the new era. */
  private async recover(sql: Sql): Promise<number> {
    // This also waits for the transactions of a leader that was left running.
    await fenceLeader(sql);
    const renewedAt = await leaseRenewedAt(sql);
    // The lease was last renewed just before the backup was taken.
    const noticedAt = this.clock.now();
    const lostMs = Math.max(0, this.clock.msSince(renewedAt ?? noticedAt));
    const lostSince = new Date(noticedAt.getTime() - lostMs);
    this.log.warn('the database was restored', { lostSince });
    await this.idGaps.skipIds(sql, lostMs);
    await this.holdBuildsInDoubt(sql);
    await this.controllers.doubtLocks(sql);

    // The time is above every epoch that was given out since the backup, and is an era that no backup has.
    const era = noticedAt.getTime();
    await sessionTransaction(sql, async () => {
      await this.idGaps.skipBuildNumbers(sql, lostSince, lostMs);
      await resetLease(sql, { leastEpoch: era, expiresAt: lostSince, renewedAt: noticedAt });
      await addRestore(sql, { era, lostSince, noticedAt });
      await this.standby.begin(sql);
      await resetRestoreMarker(sql, era);
    });
    return era;
  }

  /**
   * Holds the `onLoss: never` builds that may have run in the lost time. If its trigger was sent, a build is followed as usual,
   * and is held only if it returns to the queue. An unsent attempt may have been sent since, so its marker is not used again.
   */
  private async holdBuildsInDoubt(sql: Sql): Promise<void> {
    await this.builds.holdUnstartedOnLossNever(sql);
    const unsent = await this.queries.unsentAttempts(sql);
    const ending = { kind: 'withdrawn', reason: 'the database was restored to a time before it was sent' } as const;
    for (const attempt of unsent)
      await this.database.transaction((tx) => this.buildLifecycle.closeAttempt(tx, attempt, ending));
  }
}
