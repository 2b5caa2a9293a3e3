import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { ChannelName } from './alerts.dto';

/** An alert or its all-clear, on its way to one channel. */
@Entity('alert_notices')
export class AlertNotice {
  @PrimaryGeneratedColumn() id!: number;
  @Column('bigint') alertId!: number;
  @Column('varchar') channel!: ChannelName;
  @Column('varchar') type!: 'alert' | 'all-clear';
  @Column('varchar') status!: 'pending' | 'sent' | 'failed';
  /** Set at the first try. Notices with the same id travel in one message. */
  @Column('varchar', { nullable: true }) messageId!: string | null;
  @Column('int') tries!: number;
  @Column('text', { nullable: true, transformer: clipped }) lastError!: string | null;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) sentAt!: Date | null;
}
