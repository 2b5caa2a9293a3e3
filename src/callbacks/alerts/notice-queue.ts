import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Term } from '../../platform/leadership/term';
import type { AlertMessage, MessageEntry } from './alert-message';
import type { ChannelName } from './alerts.dto';
import { allowanceAfterSending, noticeStatusAfterTry } from './channel-pacing';
import { type AlertChannel, type ChannelSendResult, CLAIM_MS } from './channels/alert-channel';
import type { AlertRow, NoticeRow } from './rows';

/** Verdicts that fall together leave together. */
const GATHER_MS = 300;
const PER_MESSAGE = 200;

type Waiting = Omit<AlertRow, 'id'> & Pick<NoticeRow, 'id' | 'alertId' | 'type' | 'messageId' | 'tries'>;

/** A message that one instance is sending. */
export interface ClaimedMessage {
  channel: ChannelName;
  message: AlertMessage;
  noticeIds: number[];
  tries: number;
  /** The channel's `dueAt` while the claim holds. */
  until: Date;
  /** When the channel's pace allows another message. */
  nextAt: number;
}

function entryOf({ alertId, kind, type, ...alert }: Waiting): MessageEntry {
  const { title, detail, action, clearTitle, clearDetail, openedAt, closedAt } = alert;
  if (type === 'alert') return { alertId, kind, type, title, detail, action, at: openedAt };
  return {
    alertId,
    kind,
    type,
    title: clearTitle ?? '',
    detail: clearDetail ?? '',
    action: null,
    at: closedAt ?? openedAt,
  };
}

/** What each channel has yet to be told, in order. Its pace is stored too, so a new leader keeps to it. */
@Injectable()
export class NoticeQueue {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** The time until the channel's next message is due, or null if nothing waits. */
  async dueInMs(channel: ChannelName): Promise<number | null> {
    const [first] = await this.database.rows<{ createdAt: Date; dueAt: Date | null }>(
      `SELECT n.createdAt, c.dueAt FROM alert_notices n LEFT JOIN alert_channels c ON c.channel = n.channel
       WHERE n.status = 'pending' AND n.channel = ? ORDER BY n.id LIMIT 1`,
      [channel],
    );
    if (!first) return null;
    return Math.max(first.createdAt.getTime() + GATHER_MS, first.dueAt?.getTime() ?? 0) - this.clock.now().getTime();
  }

  /** Takes all that waits as one message. One that was tried before goes again as it was, under its first id. */
  claim(term: Term, { name: channel, pace }: AlertChannel): Promise<ClaimedMessage | null> {
    return term.transaction(async (tx) => {
      const now = this.clock.now();
      const [row] = await tx.rows<{ dueAt: Date; restedAt: Date }>(
        'SELECT dueAt, restedAt FROM alert_channels WHERE channel = ? FOR UPDATE',
        [channel],
      );
      if (row && row.dueAt > now) return null;
      const waiting = await tx.rows<Waiting>(
        `SELECT a.*, n.id, n.alertId, n.type, n.messageId, n.tries
         FROM alert_notices n STRAIGHT_JOIN alerts a ON a.id = n.alertId
         WHERE n.status = 'pending' AND n.channel = ? ORDER BY n.messageId IS NULL, n.id LIMIT ${PER_MESSAGE}`,
        [channel],
      );
      const [first] = waiting;
      if (!first) return null;
      const notices = waiting.filter(({ messageId }) => messageId === first.messageId);
      const noticeIds = notices.map(({ id }) => id);
      const message = { id: first.messageId ?? `msg_${randomUUID()}`, entries: notices.map(entryOf) };
      const tries = first.tries + 1;
      await tx.update('alert_notices', { messageId: message.id, tries }, 'id IN (?)', [noticeIds]);

      const { dueAt, restedAt } = allowanceAfterSending(row?.restedAt.getTime() ?? 0, now.getTime(), pace);
      const until = this.clock.in(CLAIM_MS);
      await tx.execute('REPLACE INTO alert_channels (channel, dueAt, restedAt) VALUES (?, ?, ?)', [
        channel,
        until,
        new Date(restedAt),
      ]);
      return { channel, message, noticeIds, tries, until, nextAt: dueAt };
    });
  }

  /** Needs no term: a leader that was replaced while it sent must still say so, or the message would go again. */
  async recordResult(
    { channel, noticeIds, tries, until, nextAt }: ClaimedMessage,
    outcome: ChannelSendResult,
  ): Promise<void> {
    const { status, pauseMs } = noticeStatusAfterTry(outcome, tries);
    const now = this.clock.now();
    await this.database.transaction(async (tx) => {
      const dueAt = new Date(Math.max(nextAt, now.getTime() + pauseMs));
      await tx.update('alert_channels', { dueAt }, 'channel = ? AND dueAt = ?', [channel, until]);
      const result = { status, lastError: outcome.error, sentAt: outcome.ok ? now : null };
      await tx.update('alert_notices', result, "id IN (?) AND status = 'pending'", [noticeIds]);
    });
  }
}
