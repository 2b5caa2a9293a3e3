import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The one row that says how far the timers have been fired, and in which time zone. */
@Entity('timer_progress')
export class TimerProgress {
  @PrimaryColumn('tinyint') id!: number;
  /** The last minute whose ticks have all been fired. */
  @Column('datetime', { nullable: true }) doneUntil!: Date | null;
  /** The fleet's time zone. Null means UTC. */
  @Column('varchar', { nullable: true }) zone!: string | null;
  /** The value of JSCHED_TIME_ZONE that was last applied, so that a restart doesn't undo a zone set through the API. */
  @Column('varchar', { nullable: true }) zoneSetting!: string | null;
}
