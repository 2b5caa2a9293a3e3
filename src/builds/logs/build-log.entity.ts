import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How long a build's log is, and how far its current execution's log has been read. */
@Entity('logs')
export class BuildLog {
  @PrimaryColumn('bigint') buildId!: number;
  /** In bytes, over all the build's attempts. */
  @Column('bigint') size!: number;
  /** The attempt to whose execution the next three columns refer. They are a `LogCursor`. */
  @Column('bigint') attemptId!: number;
  @Column('bigint') anchor!: number;
  @Column('bigint') taken!: number;
  @Column('bigint') length!: number;
}
