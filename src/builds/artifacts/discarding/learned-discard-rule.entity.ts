import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { DiscardRule } from '../../../jenkins/job-xml/facts/discard-rule';

/** The discard rule that a Pipeline of this version had on its controller after its last run. */
@Entity('learned_discard_rules')
export class LearnedDiscardRule {
  @PrimaryColumn('int') versionId!: number;
  /** The text `null` means that no rule applies. */
  @Column('simple-json') rule!: DiscardRule | null;
  /** The first attempt of that run's build. It orders runs by when they read their script. */
  @Column('bigint') firstAttemptId!: number;
}
