import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Which instance leads, and until when. */
@Entity('leader_lease')
export class LeaderLease {
  @PrimaryColumn('tinyint') singleton!: number;
  /** Rises with every new leader. */
  @Column('bigint') epoch!: number;
  @Column('varchar') holder!: string;
  @Column('datetime') expiresAt!: Date;
  /** Only rises, so an instance that sees it fall knows that commits were lost. */
  @Column('bigint') renewals!: number;
  /** After a restore, this tells the age of the backup. */
  @Column('datetime', { nullable: true }) renewedAt!: Date | null;
}
