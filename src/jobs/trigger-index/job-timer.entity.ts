import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The timers of a job's current version. */
@Entity('job_timers')
export class JobTimer {
  @PrimaryColumn('int') jobId!: number;
  /** The cron specifications. */
  @Column('simple-json') specs!: string[];
  /** Covers all that decides the ticks. */
  @Column('char') digest!: string;
  /** When the digest last changed. */
  @Column('datetime') since!: Date;
  /** The newest build that these timers started. */
  @Column('bigint', { nullable: true }) buildId!: number | null;
}
