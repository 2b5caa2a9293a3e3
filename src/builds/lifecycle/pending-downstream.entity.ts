import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A downstream build that has yet to be made. The upstream result inserts the row; creating the build deletes it. */
@Entity('downstream_due')
export class PendingDownstream {
  /** The upstream build. */
  @PrimaryColumn('bigint') buildId!: number;
  /** The downstream job. */
  @PrimaryColumn('int') jobId!: number;
  /** JSON, as `builds.cause` is to have it. */
  @Column('text') cause!: string;
  @Column('datetime') dueAt!: Date;
  /** When to try again, after a full backlog refused the build. */
  @Column('datetime', { nullable: true }) tryAt!: Date | null;
}
