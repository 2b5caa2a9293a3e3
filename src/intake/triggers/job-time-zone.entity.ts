import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A job's own time zone, for its timers that have no `TZ=` line. A job without a row uses the fleet's. */
@Entity('job_time_zones')
export class JobTimeZone {
  @PrimaryColumn('int') jobId!: number;
  @Column('varchar') zone!: string;
}
