import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

export type ChildState = 'queued' | 'started' | 'ended';

/** A build that a step of another build has made, or waits for. */
@Entity('child_builds')
export class ChildBuild {
  @PrimaryGeneratedColumn() id!: number;
  @Column('bigint') parentId!: number;
  /** The parent's attempt and question that have it now. A rerun takes it over. */
  @Column('bigint') attemptId!: number;
  @Column('bigint') questionId!: number;
  @Column('bigint') childId!: number;
  /** The child's job. */
  @Column('int') jobId!: number;
  /** A digest of its parameters, by which a rerun finds it. Null if no rerun may take it over. */
  @Column('char', { nullable: true }) request!: string | null;
  /** How long the step waits. */
  @Column('varchar') until!: ChildState;
  /** The child is stopped if the step or the parent ends before that. */
  @Column('boolean') stopsChild!: boolean;
  /** The step's first lines in the parent's log. */
  @Column('text', { nullable: true }) note!: string | null;
}
