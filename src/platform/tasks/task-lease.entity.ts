import { Column, Entity, PrimaryColumn } from 'typeorm';

/**
 * A worker's claim on one item. It is kept in MySQL, as BullMQ's own lock is lost with Redis and can't stop a write.
 */
@Entity('task_leases')
export class StoredTaskLease {
  @PrimaryColumn('varchar') queue!: string;
  @PrimaryColumn('bigint') itemId!: number;
  @Column('bigint') groupId!: number;
  /** Unique within the group and below its limit, which is how that limit holds across instances. */
  @Column('int') slot!: number;
  /** Tells this claim from a later one on the same item. */
  @Column('char') token!: string;
  @Column('datetime') renewedAt!: Date;
}
