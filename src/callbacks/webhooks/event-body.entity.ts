import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The body of an event that has several deliveries, stored once for all of them. */
@Entity('event_bodies')
export class EventBody {
  @PrimaryColumn('bigint') buildId!: number;
  @PrimaryColumn('int') sequence!: number;
  @Column('mediumtext') body!: string;
  @Column('datetime') createdAt!: Date;
}
