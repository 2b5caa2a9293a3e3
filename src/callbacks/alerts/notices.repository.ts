import { Injectable } from '@nestjs/common';
import { In, LessThan } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { AlertNotice } from './alert-notice.entity';
import type { Alert } from './alert.entity';
import type { ChannelName } from './alerts.dto';
import { ChannelAllowance } from './channel-allowance.entity';

/** A notice with the columns of its alert. */
export type PendingNotice = Omit<Alert, 'id' | 'live'> &
  Pick<AlertNotice, 'id' | 'alertId' | 'type' | 'messageId' | 'tries'>;

/** The tables `alert_notices` and `alert_channels`. */
@Injectable()
export class NoticesRepository {
  constructor(private readonly database: Database) {}

  ofAlerts(alertIds: number[]): Promise<AlertNotice[]> {
    return this.database.manager.find(AlertNotice, { where: { alertId: In(alertIds) }, order: { id: 'ASC' } });
  }

  /** When the channel's oldest pending notice was made, and when the channel may next be sent to. */
  async oldestPending(channel: ChannelName): Promise<{ createdAt: Date; dueAt: Date | null } | undefined> {
    const [oldest] = await this.database.rows<{ createdAt: Date; dueAt: Date | null }>(
      `SELECT n.createdAt, c.dueAt FROM alert_notices n LEFT JOIN alert_channels c ON c.channel = n.channel
       WHERE n.status = 'pending' AND n.channel = ? ORDER BY n.id LIMIT 1`,
      [channel],
    );
    return oldest;
  }

  /** The notices that were tried before come first. */
  pending(tx: Transaction, channel: ChannelName, limit: number): Promise<PendingNotice[]> {
    return tx.rows(
      `SELECT a.*, n.id, n.alertId, n.type, n.messageId, n.tries
       FROM alert_notices n STRAIGHT_JOIN alerts a ON a.id = n.alertId
       WHERE n.status = 'pending' AND n.channel = ? ORDER BY n.messageId IS NULL, n.id LIMIT ?`,
      [channel, limit],
    );
  }

  async insert(tx: Transaction, notices: Partial<AlertNotice>[]): Promise<void> {
    await tx.insertMany(AlertNotice, notices);
  }

  async recordTry(tx: Transaction, ids: number[], messageId: string, tries: number): Promise<void> {
    await tx.manager.update(AlertNotice, { id: In(ids) }, { messageId, tries });
  }

  async recordResultIfPending(
    tx: Transaction,
    ids: number[],
    result: Pick<AlertNotice, 'status' | 'lastError' | 'sentAt'>,
  ): Promise<void> {
    await tx.manager.update(AlertNotice, { id: In(ids), status: 'pending' }, result);
  }

  /** For an alert that these channels got before it was stored. */
  async markSent(tx: Transaction, alertId: number, channels: ChannelName[]): Promise<void> {
    await tx.manager.update(AlertNotice, { alertId, channel: In(channels) }, { status: 'sent', tries: 1 });
  }

  async failPendingBefore(tx: Transaction, before: Date): Promise<void> {
    await tx.manager.update(AlertNotice, { status: 'pending', createdAt: LessThan(before) }, { status: 'failed' });
  }

  /** Undefined for a channel that has never been sent to. */
  async lockAllowance(tx: Transaction, channel: ChannelName): Promise<ChannelAllowance | undefined> {
    return (
      await tx.entities(ChannelAllowance, 'SELECT * FROM alert_channels WHERE channel = ? FOR UPDATE', [channel])
    )[0];
  }

  async saveAllowance(tx: Transaction, allowance: ChannelAllowance): Promise<void> {
    await tx.manager.upsert(ChannelAllowance, allowance, ['channel']);
  }

  /** Changes nothing if another claim has replaced the one that lasts `claimedUntil`. */
  async releaseChannelIfClaimed(tx: Transaction, channel: ChannelName, claimedUntil: Date, dueAt: Date): Promise<void> {
    await tx.manager.update(ChannelAllowance, { channel, dueAt: claimedUntil }, { dueAt });
  }
}
