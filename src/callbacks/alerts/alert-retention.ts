import { Injectable } from '@nestjs/common';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Loops } from '../../platform/loops/loops';
import { AlertsRepository } from './alerts.repository';
import { NoticesRepository } from './notices.repository';

const KEPT_DAYS = 90;

/** Gives up notices that their channel didn't accept within a day, and deletes old alerts. */
@Injectable()
export class AlertRetention {
  constructor(
    loops: Loops,
    private readonly database: Database,
    private readonly alerts: AlertsRepository,
    private readonly notices: NoticesRepository,
    private readonly clock: Clock,
  ) {
    loops.onLeader({ name: 'tidying alerts', everyMs: 60_000 }, () => this.runOnce());
  }

  private async runOnce(): Promise<void> {
    await this.database.transaction(async (tx) => {
      await this.notices.failPendingBefore(tx, this.clock.in(-DAY_MS));
      await this.alerts.deleteClosedBefore(tx, this.clock.in(-KEPT_DAYS * DAY_MS), 1000);
    });
  }
}
