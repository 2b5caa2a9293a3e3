import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { isDuplicate } from '../../platform/database/database-errors';
import type { Transaction } from '../../platform/database/transaction';
import { Log } from '../../platform/logging/log';
import { oneLine } from '../../platform/text/words';
import { AlertChannels } from './alert-channels';
import type { AlertText, AllClearText, OpenAlert } from './alert-condition';
import type { ChannelName } from './alerts.dto';
import type { NoticeRow } from './rows';

export type AlertOpening = AlertText & Pick<OpenAlert, 'subject' | 'name'>;

/** News has no words to close with. */
export interface AlertClosing {
  id: number;
  words?: AllClearText;
}

/** An alert that began and ended while it could not be stored. */
export interface PastAlert extends AlertOpening {
  kind: string;
  openedAt: Date;
  allClear: AllClearText;
  /** The channels that have the alert already. */
  told: ChannelName[];
}

const tidy = ({ title, detail }: AllClearText): AllClearText => ({
  title: oneLine(title, 300),
  detail: oneLine(detail, 1500),
});

/** Opens and closes alerts. Each change commits with the notices that tell of it. */
@Injectable()
export class AlertRecorder {
  constructor(
    private readonly database: Database,
    private readonly alertChannels: AlertChannels,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  live(kind: string): Promise<OpenAlert[]> {
    return this.database.rows('SELECT id, subject, name, openedAt FROM alerts WHERE kind = ? AND live = TRUE', [kind]);
  }

  /** Returns their ids. */
  async open(tx: Transaction, kind: string, openings: AlertOpening[], { news = false } = {}): Promise<number[]> {
    if (openings.length === 0) return [];
    const now = this.clock.now();
    const rows = openings.map((opening) => ({
      ...opening,
      ...tidy(opening),
      kind,
      live: true,
      openedAt: now,
      closedAt: news ? now : null,
    }));
    await tx.insert('alerts', rows);
    const stored = await tx.rows<{ id: number }>(
      'SELECT id FROM alerts WHERE kind = ? AND live = TRUE AND subject IN (?) ORDER BY id',
      [kind, openings.map(({ subject }) => subject)],
    );
    const ids = stored.map(({ id }) => id);
    await this.notify(tx, ids, 'alert');
    tx.afterCommit(() => {
      for (const { title, detail } of rows) this.log.warn('alert', { kind, title, detail });
    });
    return ids;
  }

  async close(tx: Transaction, kind: string, closings: AlertClosing[]): Promise<void> {
    if (closings.length === 0) return;
    await tx.execute('UPDATE alerts SET live = NULL WHERE id IN (?)', [closings.map(({ id }) => id)]);
    for (const { id, words } of closings) if (words) await this.clear(tx, kind, id, words);
  }

  /** Any number of instances may store the same one: it stays live, so only the first succeeds. */
  async recordPastAlert({ kind, openedAt, allClear, told, ...opening }: PastAlert): Promise<void> {
    try {
      await this.database.transaction(async (tx) => {
        for (const id of await this.open(tx, kind, [opening])) {
          await tx.update('alerts', { openedAt }, 'id = ?', [id]);
          const sent = { status: 'sent', tries: 1 };
          await tx.update('alert_notices', sent, 'alertId = ? AND channel IN (?)', [id, ['', ...told]]);
          await this.clear(tx, kind, id, allClear);
        }
      });
    } catch (error) {
      if (!isDuplicate(error)) throw error;
    }
  }

  /** Makes `opening` the only open alert of its kind, or closes all for null, and tells no channel. Any instance may call it. */
  async setOpenAlertSilently(
    kind: string,
    opening: AlertOpening | null,
    { title, detail }: AllClearText,
  ): Promise<void> {
    const now = this.clock.now();
    const open = await this.live(kind);
    const ending = { live: null, closedAt: now, clearTitle: title, clearDetail: detail };
    for (const { id, subject } of open)
      if (subject !== opening?.subject) await this.database.update('alerts', ending, 'id = ?', [id]);
    if (!opening || open.some(({ subject }) => subject === opening.subject)) return;
    await this.database.insert('alerts', [{ ...opening, kind, live: true, openedAt: now }]).catch((error: unknown) => {
      if (!isDuplicate(error)) throw error;
    });
  }

  private async clear(tx: Transaction, kind: string, id: number, words: AllClearText): Promise<void> {
    const { title, detail } = tidy(words);
    const ending = { clearTitle: title, clearDetail: detail, closedAt: this.clock.now() };
    if (!(await tx.update('alerts', ending, 'id = ? AND closedAt IS NULL', [id]))) return;
    await this.notify(tx, [id], 'all-clear');
    tx.afterCommit(() => this.log.info('all-clear', { kind, title, detail }));
  }

  private async notify(tx: Transaction, alertIds: number[], type: NoticeRow['type']): Promise<void> {
    const createdAt = this.clock.now();
    await tx.insert(
      'alert_notices',
      alertIds.flatMap((alertId) =>
        this.alertChannels.all.map(({ name }) => ({ alertId, channel: name, type, status: 'pending', createdAt })),
      ),
    );
  }
}
