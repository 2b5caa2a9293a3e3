import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A name that is held. */
@Entity('locks')
export class Lock {
  @PrimaryColumn('varchar') tenant!: string;
  @PrimaryColumn('varchar') name!: string;
  @Column('bigint') claimId!: number;
  /** Its place among the locks of its claim. */
  @Column('int') ordinal!: number;
}
