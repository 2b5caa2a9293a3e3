import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';

/** Something that is wrong with a job's triggers. */
@Entity('trigger_problems')
export class TriggerProblem {
  @PrimaryColumn('int') jobId!: number;
  /** `declared`: triggers that its script declares are left out. `refused`: its latest trigger made no build. */
  @PrimaryColumn('varchar') kind!: 'declared' | 'refused';
  @Column('text', { transformer: clipped }) message!: string;
  @Column('datetime') at!: Date;
}
