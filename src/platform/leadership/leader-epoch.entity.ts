import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The row that the leader's transactions lock. It is apart from the lease, so that a renewal never waits for them. */
@Entity('leader_epoch')
export class LeaderEpoch {
  @PrimaryColumn('tinyint') singleton!: number;
  @Column('bigint') epoch!: number;
}
