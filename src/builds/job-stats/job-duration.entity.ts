import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How long a job's last builds took. */
@Entity('job_durations')
export class JobDuration {
  @PrimaryColumn('int') jobId!: number;
  /** Milliseconds, newest first, separated by commas. */
  @Column('varchar') recent!: string;
}
