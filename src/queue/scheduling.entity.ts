import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { SchedulingSettings } from './scheduling-config';

/** The one row that holds the fleet's scheduling settings. */
@Entity('scheduling')
export class Scheduling {
  @PrimaryColumn('tinyint') singleton!: number;
  /** Rises with each change to the settings or the pauses. Placements share this row's lock, and such changes take it. */
  @Column('int') revision!: number;
  /** Empty until the settings are first saved. A setting that is missing has its default. */
  @Column('simple-json') settings!: Partial<SchedulingSettings>;
}
