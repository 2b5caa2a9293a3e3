import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An open build that a newer one of its job has superseded. The row goes when the build has ended. */
@Entity('supersessions')
export class Supersession {
  @PrimaryColumn('bigint') buildId!: number;
  /** The newer build's. */
  @Column('int') byNumber!: number;
  /** Otherwise the cause is `abortPrevious`. */
  @Column('boolean') milestone!: boolean;
  /** Rises each time that the build is superseded. As in Jenkins, each time is one interruption. */
  @Column('int') round!: number;
  /** The number of the attempt that has been interrupted in this round, or 0. */
  @Column('int') toldAttempt!: number;
}
