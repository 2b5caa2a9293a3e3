import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A build's try at passing a milestone. As in Jenkins, it counts against older builds even if it was refused. */
@Entity('milestones')
export class Milestone {
  @PrimaryColumn('bigint') questionId!: number;
  @Column('bigint') buildId!: number;
  @Column('bigint') attemptId!: number;
  @Column('int') jobId!: number;
  /** Its build's. */
  @Column('int') number!: number;
  @Column('int') ordinal!: number;
  @Column('boolean') passed!: boolean;
  /** Its build has ended, and has superseded the older builds that had come no further. */
  @Column('boolean') settled!: boolean;
}
