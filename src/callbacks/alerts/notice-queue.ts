import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Term } from '../../platform/leadership/term';
import type { AlertMessage, MessageEntry } from './alert-message';
import type { ChannelName } from './alerts.dto';
import { type AlertChannel, type ChannelSendResult, CLAIM_MS } from './channels/alert-channel';
import { allowanceAfterSending, noticeStatusAfterTry } from './channels/channel-pacing';
import { NoticesRepository, type PendingNotice } from './notices.repository';

/** A notice waits this long, so that alerts which open at about the same time leave in one message. */
const GATHER_MS = 300;
const NOTICES_PER_MESSAGE = 200;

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

function entryOf({ alertId, kind, type, ...alert }: PendingNotice): MessageEntry {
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

/** Hands out each channel's pending notices as messages, in order and at the channel's pace. */
@Injectable()
export class NoticeQueue {
  constructor(
    private readonly database: Database,
    private readonly notices: NoticesRepository,
    private readonly clock: Clock,
  ) {}

  /** The time until the channel's next message is due, or null if nothing waits. */
  async dueInMs(channel: ChannelName): Promise<number | null> {
    const first = await this.notices.oldestPending(channel);
    if (!first) return null;
    return Math.max(first.createdAt.getTime() + GATHER_MS, first.dueAt?.getTime() ?? 0) - this.clock.now().getTime();
  }

  /** Claims the channel's pending notices as one message. A message that was tried before goes again as it was, under its first id. */
  claim(term: Term, { name: channel, pace }: AlertChannel): Promise<ClaimedMessage | null> {
    return term.transaction(async (tx) => {
      const now = this.clock.now();
      const allowance = await this.notices.lockAllowance(tx, channel);
      if (allowance && allowance.dueAt > now) return null;
      const pending = await this.notices.pending(tx, channel, NOTICES_PER_MESSAGE);
      const [first] = pending;
      if (!first) return null;
      const notices = pending.filter(({ messageId }) => messageId === first.messageId);
      const noticeIds = notices.map(({ id }) => id);
      const message = { id: first.messageId ?? `msg_${randomUUID()}`, entries: notices.map(entryOf) };
      const tries = first.tries + 1;
      await this.notices.recordTry(tx, noticeIds, message.id, tries);

      const { dueAt, restedAt } = allowanceAfterSending(allowance?.restedAt.getTime() ?? 0, now.getTime(), pace);
      const until = this.clock.in(CLAIM_MS);
      await this.notices.saveAllowance(tx, { channel, dueAt: until, restedAt: new Date(restedAt) });
      return { channel, message, noticeIds, tries, until, nextAt: dueAt };
    });
  }

  /** Needs no term: a leader that was replaced while it sent must still record the result, or the message would go again. */
  async recordResult(
    { channel, noticeIds, tries, until, nextAt }: ClaimedMessage,
    outcome: ChannelSendResult,
  ): Promise<void> {
    const { status, pauseMs } = noticeStatusAfterTry(outcome, tries);
    const now = this.clock.now();
    await this.database.transaction(async (tx) => {
      const dueAt = new Date(Math.max(nextAt, now.getTime() + pauseMs));
      await this.notices.releaseChannelIfClaimed(tx, channel, until, dueAt);
      const result = { status, lastError: outcome.error, sentAt: outcome.ok ? now : null };
      await this.notices.recordResultIfPending(tx, noticeIds, result);
    });
  }
}
