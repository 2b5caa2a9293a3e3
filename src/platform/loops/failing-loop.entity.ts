import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A background loop that keeps failing on an instance. The instance renews the row for as long as that lasts. */
@Entity('failing_loops')
export class FailingLoop {
  @PrimaryColumn('varchar') name!: string;
  @PrimaryColumn('varchar') instance!: string;
  @Column('text') trouble!: string;
  @Column('datetime') seenAt!: Date;
}
