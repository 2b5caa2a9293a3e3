import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Records that a job has a checkout on a controller. */
@Entity('workspaces')
export class Workspace {
  @PrimaryColumn('int') jobId!: number;
  @PrimaryColumn('int') controllerId!: number;
  /** The job's name when the workspace was made. A renamed job gets another directory. */
  @Column('varchar') nameKey!: string;
  /** Jenkins gives each of a job's concurrent builds a directory of its own. */
  @Column('int') count!: number;
  /** The execution that used the workspace last, by way of which Jenkins is asked whether it still exists. */
  @Column('varchar') executionJob!: string;
  @Column('int') executionNumber!: number;
  @Column('datetime') usedAt!: Date;
}
