import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The limits that a tenant's jobs share by naming a category of Throttle Concurrent Builds. 0 means no limit. */
@Entity('throttle_categories')
export class ThrottleCategory {
  @PrimaryColumn('varchar') tenant!: string;
  @PrimaryColumn('varchar') name!: string;
  @Column('int') maxTotal!: number;
  @Column('int') maxPerNode!: number;
  /** By label, what takes the place of `maxPerNode` on a controller with that label. The first that fits applies. */
  @Column('simple-json') perLabel!: Record<string, number>;
}
