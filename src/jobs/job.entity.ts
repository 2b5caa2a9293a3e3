import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { ScriptDeclarations } from '../jenkins/job-xml/copy/live-job';
import type { JobFacts } from '../jenkins/job-xml/facts/job-facts';
import type { StartTriggers } from '../jenkins/job-xml/facts/job-triggers';
import { type JobPolicy, POLICY_DEFAULTS } from './jobs.dto';

const completed = {
  to: (policy: unknown) => policy,
  from: (stored?: object) => stored && { ...stored, ...POLICY_DEFAULTS, ...stored },
};

@Entity('jobs')
export class Job {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  /** Null once the job is deleted. */
  @Column('varchar', { nullable: true }) nameKey!: string | null;
  @Column('int') versionId!: number;
  @Column('boolean') disabled!: boolean;
  /** Since when its timers, pushes and upstream jobs start builds. Null while they don't. */
  @Column('datetime', { nullable: true }) triggersSince!: Date | null;
  @Column('int') nextNumber!: number;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) deletedAt!: Date | null;
}

/** Only what is learned ever changes. */
@Entity('job_versions')
export class JobVersion {
  @PrimaryGeneratedColumn() id!: number;
  @Column('int') jobId!: number;
  @Column('int') number!: number;
  /** Sealed, and read only through `JobVersions.configXml`. */
  @Column('text', { select: false }) configXml!: string;
  @Column('simple-json', { transformer: completed }) policy!: JobPolicy;
  @Column('simple-json') facts!: JobFacts;
  @Column('simple-json', { nullable: true }) learned!: ScriptDeclarations | null;
  @Column('simple-json', { nullable: true }) learnedTriggers!: StartTriggers | null;
  @Column('datetime') createdAt!: Date;
  @Column('varchar') createdBy!: string;
}

/** What a job asks of a controller, whether it is saved or not. */
export type JobRequirements = Pick<JobVersion, 'policy' | 'facts'>;

export const isSerial = ({ facts, learned }: JobVersion): boolean => !facts.concurrent || learned?.serial === true;
