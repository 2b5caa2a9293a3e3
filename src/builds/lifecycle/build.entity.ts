import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { BuildStatus } from './status';

/** One request to run a job version. Its JSON columns are kept as text, so that their keys stay in order. */
@Entity('builds')
export class Build {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('int') jobId!: number;
  @Column('int') versionId!: number;
  /** Among the builds of its job. */
  @Column('int') number!: number;
  @Column('varchar') status!: BuildStatus;
  /** The number of its latest attempt. */
  @Column('int') attempt!: number;
  /** How many webhook events it has had. */
  @Column('int') sequence!: number;
  @Column('text', { nullable: true, transformer: clipped }) reason!: string | null;
  /** Why it is to be stopped, once someone has asked for that. */
  @Column('text', { nullable: true, transformer: clipped }) stopReason!: string | null;
  @Column('char') lane!: string;
  /** It waits in Redis too, and not in MySQL alone. */
  @Column('boolean') hot!: boolean;
  @Column('tinyint') priority!: number;
  /** JSON. */
  @Column('text') requires!: string;
  @Column('varchar') onLoss!: 'rerun' | 'never';
  /** In seconds. */
  @Column('int', { nullable: true }) waitTimeout!: number | null;
  /** Its concurrency group as it is shown. */
  @Column('varchar', { nullable: true }) groupName!: string | null;
  /** Its concurrency group as it is compared. */
  @Column('char', { nullable: true }) groupKey!: string | null;
  /** JSON. Secret values are hidden here, and encrypted in `secretParameters`. */
  @Column('mediumtext') parameters!: string;
  @Column('mediumtext', { nullable: true }) secretParameters!: string | null;
  /** JSON: the values of parameters that the caller left out, where the job version alone doesn't tell them. */
  @Column('mediumtext', { nullable: true }) defaults!: string | null;
  /** JSON: a `StoredFile` for each file parameter that was given one. */
  @Column('mediumtext', { nullable: true }) files!: string | null;
  @Column('varchar', { nullable: true }) callbackUrl!: string | null;
  @Column('varchar', { nullable: true }) requestedBy!: string | null;
  /** JSON. */
  @Column('text') metadata!: string;
  @Column('varchar') submittedBy!: string;
  /** Its submitter may also save its job, and so may choose its credentials. */
  @Column('boolean') byAdmin!: boolean;
  @Column('varchar') requestId!: string;
  /** Unique. From the Idempotency-Key, or made up, so that saving can always be repeated. */
  @Column('char') requestKey!: string;
  @Column('char', { nullable: true }) requestDigest!: string | null;
  @Column('bigint', { nullable: true }) rebuildOf!: number | null;
  /** JSON. Null unless a trigger made the build, or it builds a push again. */
  @Column('text', { nullable: true }) cause!: string | null;
  /** When the first of the events that led to the build happened, if that was not its own submission. */
  @Column('datetime', { nullable: true }) originAt!: Date | null;
  /** About how many bytes its parameters and other text take. */
  @Column('int') size!: number;
  @Column('datetime') createdAt!: Date;
  /** Set only while it is queued. */
  @Column('datetime', { nullable: true }) expiresAt!: Date | null;
  @Column('datetime', { nullable: true }) startedAt!: Date | null;
  @Column('datetime', { nullable: true }) finishedAt!: Date | null;
  /** Reports have counted it. */
  @Column('boolean') counted!: boolean;
  /** Retention has deleted its log. */
  @Column('boolean') logRemoved!: boolean;
  /** No age and no rule of its job deletes the build, its log or its artifacts. */
  @Column('boolean') keepForever!: boolean;
}

/** The columns that transitions work with. */
export const BUILD_STATE_COLUMNS = [
  'id',
  'tenant',
  'jobId',
  'versionId',
  'status',
  'attempt',
  'sequence',
  'stopReason',
  'lane',
  'onLoss',
  'waitTimeout',
  'callbackUrl',
  'size',
  'createdAt',
  'expiresAt',
  'startedAt',
] as const;
export type BuildState = Pick<Build, (typeof BUILD_STATE_COLUMNS)[number]>;

/** A build with its job's present name and switch. */
export type BuildWithJob = Build & { job: string; jobDisabled: number };
