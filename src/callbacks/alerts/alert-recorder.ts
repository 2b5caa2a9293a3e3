import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { isDuplicate } from '../../platform/database/database-errors';
import type { Transaction } from '../../platform/database/transaction';
import { Log } from '../../platform/logging/log';
import { oneLine } from '../../platform/text/words';
import { AlertChannels } from './alert-channels';
import type { AlertText, AllClearText, OpenAlert } from './alert-condition';
import type { AlertNotice } from './alert-notice.entity';
import type { ChannelName } from './alerts.dto';
import { AlertsRepository } from './alerts.repository';
import { NoticesRepository } from './notices.repository';

export type AlertOpening = AlertText & Pick<OpenAlert, 'subject' | 'name'>;

export interface AlertClosing {
  id: number;
  /** News has none. */
  allClear?: AllClearText;
}

/** An alert that began and ended while it could not be stored. */
export interface PastAlert extends AlertOpening {
  kind: string;
  openedAt: Date;
  allClear: AllClearText;
  /** The channels that have the alert already. */
  notified: ChannelName[];
}

const asShortLines = ({ title, detail }: AllClearText): AllClearText => ({
  title: oneLine(title, 300),
  detail: oneLine(detail, 1500),
});

function ignoreDuplicate(error: unknown): void {
  if (!isDuplicate(error)) throw error;
}

/** Opens and closes alerts. Each change commits together with its notices, one for each channel. */
@Injectable()
export class AlertRecorder {
  constructor(
    private readonly database: Database,
    private readonly alerts: AlertsRepository,
    private readonly notices: NoticesRepository,
    private readonly channels: AlertChannels,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns the alerts' ids. `news` is closed from the start. */
  async open(tx: Transaction, kind: string, openings: AlertOpening[], { news = false } = {}): Promise<number[]> {
    if (openings.length === 0) return [];
    const now = this.clock.now();
    const alerts = openings.map((opening) => ({
      ...opening,
      ...asShortLines(opening),
      kind,
      live: true,
      openedAt: now,
      closedAt: news ? now : null,
    }));
    await this.alerts.insert(tx, alerts);
    const ids = await this.alerts.liveIds(
      tx,
      kind,
      openings.map(({ subject }) => subject),
    );
    await this.addNotices(tx, ids, 'alert');
    tx.afterCommit(() => {
      for (const { title, detail } of alerts) this.log.warn('alert', { kind, title, detail });
    });
    return ids;
  }

  async close(tx: Transaction, kind: string, closings: AlertClosing[]): Promise<void> {
    if (closings.length === 0) return;
    await this.alerts.markNotLive(
      tx,
      closings.map(({ id }) => id),
    );
    for (const { id, allClear } of closings) if (allClear) await this.recordAllClear(tx, kind, id, allClear);
  }

  /** Any number of instances may record the same alert: it stays live, so only the first succeeds. */
  async recordPastAlert({ kind, openedAt, allClear, notified, ...opening }: PastAlert): Promise<void> {
    await this.database
      .transaction(async (tx) => {
        for (const id of await this.open(tx, kind, [opening])) {
          await this.alerts.setOpenedAt(tx, id, openedAt);
          await this.notices.markSent(tx, id, notified);
          await this.recordAllClear(tx, kind, id, allClear);
        }
      })
      .catch(ignoreDuplicate);
  }

  /** Makes `opening` the only open alert of its kind, or closes all for null, and notifies no channel. Any instance may call it. */
  async setOpenAlertSilently(kind: string, opening: AlertOpening | null, allClear: AllClearText): Promise<void> {
    const now = this.clock.now();
    const open = await this.alerts.live(kind);
    const ending = { closedAt: now, clearTitle: allClear.title, clearDetail: allClear.detail };
    for (const { id, subject } of open)
      if (subject !== opening?.subject) await this.alerts.closeAndMarkNotLive(id, ending);
    if (!opening || open.some(({ subject }) => subject === opening.subject)) return;
    await this.alerts.insert(this.database, [{ ...opening, kind, live: true, openedAt: now }]).catch(ignoreDuplicate);
  }

  private async recordAllClear(tx: Transaction, kind: string, id: number, allClear: AllClearText): Promise<void> {
    const { title, detail } = asShortLines(allClear);
    const ending = { clearTitle: title, clearDetail: detail, closedAt: this.clock.now() };
    if (!(await this.alerts.closeIfOpen(tx, id, ending))) return;
    await this.addNotices(tx, [id], 'all-clear');
    tx.afterCommit(() => this.log.info('all-clear', { kind, title, detail }));
  }

  private addNotices(tx: Transaction, alertIds: number[], type: AlertNotice['type']): Promise<void> {
    const pending = { type, status: 'pending', createdAt: this.clock.now() } as const;
    return this.notices.insert(
      tx,
      alertIds.flatMap((alertId) => this.channels.all.map(({ name }) => ({ alertId, channel: name, ...pending }))),
    );
  }
}
