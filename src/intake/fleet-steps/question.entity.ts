import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A step of a running build that has asked the scheduler. What it asks is kept by its controller, as it may hold passwords. */
@Entity('questions')
export class StoredQuestion {
  /** In the order in which they were asked. */
  @PrimaryGeneratedColumn() id!: number;
  @Column('bigint') buildId!: number;
  @Column('bigint') attemptId!: number;
  @Column('int') controllerId!: number;
  @Column('int') executionNumber!: number;
  @Column('varchar') step!: string;
  /** Its id on the controller. */
  @Column('varchar') key!: string;
  /** Until it is known to have ended. */
  @Column('boolean') open!: boolean;
  @Column('datetime') createdAt!: Date;
}
