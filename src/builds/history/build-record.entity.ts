import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { JenkinsResult } from '../../jenkins/client/execution-calls';
import { clipped } from '../../platform/database/clipped-text';

/** What later builds can see of a build: one of the fleet's, or one of the Jenkins that its job was cut over from. */
@Entity('build_records')
export class BuildRecord {
  @PrimaryGeneratedColumn() id!: number;
  @Column('int') jobId!: number;
  /** Null for a build of the source. Only those have the next three. */
  @Column('bigint', { nullable: true }) buildId!: number | null;
  @Column('int', { nullable: true }) number!: number | null;
  /** The job's builds up to this id ran before the cut-over, as trials, and are no history. */
  @Column('bigint', { nullable: true }) lastTrialId!: number | null;
  /** The name of the controller that has the run itself, as it is the source. */
  @Column('varchar', { nullable: true }) adoptedBy!: string | null;
  @Column('varchar') result!: JenkinsResult;
  /** Null unless the build gave itself one. */
  @Column('text', { nullable: true, transformer: clipped }) displayName!: string | null;
  /** JSON, encrypted: a script's variables and a repository's address may hold secrets. Null if the run could not be read. */
  @Column('mediumtext', { nullable: true }) details!: string | null;
}
