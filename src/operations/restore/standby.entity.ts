import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { StandbyState } from './standby-state';

/** The one row that says whether this database may be a clone, and how far its signs of life have counted. */
@Entity('standby')
export class StandbyRecord {
  @PrimaryColumn('tinyint') singleton!: number;
  /** Null unless the database is on standby after a restore. */
  @Column('varchar', { nullable: true }) state!: StandbyState | null;
  /** When, and on which controller, another installation was last seen at work. */
  @Column('datetime', { nullable: true }) otherSeenAt!: Date | null;
  @Column('varchar', { nullable: true }) otherSeenOn!: string | null;
  /** The number of the latest sign of life. It only rises. */
  @Column('bigint') serial!: number;
  @Column('datetime', { nullable: true }) signedAt!: Date | null;
  /** A digest of the server and the database in which the leader last ran. */
  @Column('char', { nullable: true }) place!: string | null;
  /** Until then, an unknown marker without a signature proves a clone: the original may still run a release that made such markers. */
  @Column('datetime', { nullable: true }) plainMarkersUntil!: Date | null;
}
