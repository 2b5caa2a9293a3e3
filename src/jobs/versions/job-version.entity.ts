import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { ScriptDeclarations } from '../../jenkins/job-xml/copy/live-job';
import type { JobFacts } from '../../jenkins/job-xml/facts/job-facts';
import type { StartTriggers } from '../../jenkins/job-xml/facts/job-triggers';
import type { JobPolicy } from '../jobs.dto';

/** One saved state of a job: its `config.xml` and policy. Only the `learned` columns ever change. */
@Entity('job_versions')
export class JobVersion {
  @PrimaryGeneratedColumn() id!: number;
  @Column('int') jobId!: number;
  @Column('int') number!: number;
  /** Encrypted, and read only through `JobVersionsService.configXml`. */
  @Column('text', { select: false }) configXml!: string;
  @Column('simple-json') policy!: JobPolicy;
  /** What was read from the `config.xml` when it was saved. */
  @Column('simple-json') facts!: JobFacts;
  /** A migration sets this where `facts` lacks what SQL can't work out. `FactsBackfill` then adds that. */
  @Column('boolean', { select: false }) factsIncomplete!: boolean;
  /** The parameters and properties that its script declared when it ran. */
  @Column('simple-json', { nullable: true }) learned!: ScriptDeclarations | null;
  /** The triggers that its script declared when it last ran. */
  @Column('simple-json', { nullable: true }) learnedTriggers!: StartTriggers | null;
  @Column('datetime') createdAt!: Date;
  @Column('varchar') createdBy!: string;
}

/** What a job asks of a controller, whether the job is saved or not. */
export type JobRequirements = Pick<JobVersion, 'policy' | 'facts'>;
