import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';

export const WARM_UP_STATUSES = ['waiting', 'running', 'done', 'failed', 'skipped'] as const;

/** The latest checkout of a job's code on a controller that is made ahead of the job's builds. */
@Entity('warm_ups')
export class WarmUp {
  @PrimaryGeneratedColumn() id!: number;
  @Column('int') jobId!: number;
  @Column('int') controllerId!: number;
  @Column('varchar') status!: (typeof WARM_UP_STATUSES)[number];
  @Column('text', { nullable: true, transformer: clipped }) reason!: string | null;
  /** How often the warm-up was stopped to make way for a build. */
  @Column('int') yields!: number;
  /** While it runs: the job's name when it began, and its execution's marker. */
  @Column('varchar', { nullable: true }) job!: string | null;
  @Column('varchar', { nullable: true }) marker!: string | null;
  @Column('datetime') changedAt!: Date;
}
