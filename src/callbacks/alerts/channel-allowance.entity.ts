import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { ChannelName } from './alerts.dto';

/** When an alert channel may next be sent to. It is stored so that a new leader keeps to the channel's pace. */
@Entity('alert_channels')
export class ChannelAllowance {
  @PrimaryColumn('varchar') channel!: ChannelName;
  /** Nothing is sent before this. */
  @Column('datetime') dueAt!: Date;
  /** By then the channel has earned back its whole burst. */
  @Column('datetime') restedAt!: Date;
}
