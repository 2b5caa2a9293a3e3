import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { Build } from './build.entity';
import type { AttemptStatus, BuildResult } from './status';

export type JenkinsWait = 'blocked' | 'awaiting_agent' | 'no_agent';

/** One try of a build on one controller. */
@Entity('attempts')
export class Attempt {
  @PrimaryGeneratedColumn() id!: number;
  @Column('bigint') buildId!: number;
  /** Among the attempts of its build. */
  @Column('int') number!: number;
  @Column('int') controllerId!: number;
  @Column('varchar') controller!: string;
  @Column('varchar') controllerUrl!: string;
  /**
   * The controller's id while the attempt is open. Its foreign key keeps a controller with builds from being removed.
   */
  @Column('int', { nullable: true }) openOn!: number | null;
  @Column('int') jobId!: number;
  @Column('int') versionId!: number;
  /** The name of the job's copy on the controller. */
  @Column('varchar') job!: string;
  @Column('int') slots!: number;
  /** Why it went to this controller. */
  @Column('text', { nullable: true, transformer: clipped }) placement!: string | null;
  /** It was placed where a workspace of its job stood ready. */
  @Column('boolean') warm!: boolean;
  /** Which of the job's workspaces there it is likely to get: 1, or 2 for `@2`, and so on. */
  @Column('int') workspace!: number;
  /** The controller takes no other build while this attempt is open. */
  @Column('boolean') locks!: boolean;
  /** It is to be stopped, so that its build can run elsewhere. */
  @Column('boolean') moving!: boolean;
  /** Its execution was still running when it was stopped for the move. Otherwise its result counts. */
  @Column('boolean') cutShort!: boolean;
  /** We cancel its queue item. Stored first, so that whoever finds the item cancelled knows that no person did it. */
  @Column('boolean') takenBack!: boolean;
  /** Its controller answers polls, but not questions about its execution. `reason` has the error. */
  @Column('boolean') unreadable!: boolean;
  /** What it or one of its steps waits for, as a `waiting.reason`. `reason` has the words. */
  @Column('varchar', { nullable: true }) waitsFor!: string | null;
  /** While its execution does nothing but wait: how many executors of the built-in node that holds. With none, it takes no slot. */
  @Column('int', { nullable: true }) idleExecutors!: number | null;
  /** Why its execution can't go on. That is stopped, and the build ends as `error`. */
  @Column('text', { nullable: true, transformer: clipped }) failure!: string | null;
  /** Sent with the trigger. Its execution is recognised by this. */
  @Column('varchar') marker!: string;
  @Column('varchar') status!: AttemptStatus;
  /** Why it ended as it did, or what it is waiting for. */
  @Column('text', { nullable: true, transformer: clipped }) reason!: string | null;
  /** The controller's session when the attempt was sent, or last seen running. */
  @Column('varchar', { nullable: true }) session!: string | null;
  @Column('bigint', { nullable: true }) queueId!: number | null;
  /** The job's next build number while its item was still in Jenkins' queue. Its execution can't have a lower one. 0 if the hook numbers it. */
  @Column('int', { nullable: true }) earliestNumber!: number | null;
  /** The number that the hook was told to give its execution. */
  @Column('int', { nullable: true }) announcedNumber!: number | null;
  @Column('int', { nullable: true }) executionNumber!: number | null;
  /** The execution's result, when that is known and its log is not yet archived. */
  @Column('varchar', { nullable: true }) outcome!: BuildResult | null;
  @Column('varchar', { nullable: true }) commitId!: string | null;
  @Column('text', { nullable: true }) repository!: string | null;
  /** The branch whose head that commit was, as `origin/main`. */
  @Column('text', { nullable: true }) branch!: string | null;
  @Column('datetime') createdAt!: Date;
  /** Committed before the trigger leaves, and never cleared. This is why a trigger is sent at most once. */
  @Column('datetime', { nullable: true }) sentAt!: Date | null;
  @Column('datetime', { nullable: true }) startedAt!: Date | null;
  @Column('datetime', { nullable: true }) finishedAt!: Date | null;
  /** Reports have counted it. */
  @Column('boolean') counted!: boolean;
}

/** The columns that transitions work with. */
export const ATTEMPT_STATE_COLUMNS = [
  'id',
  'buildId',
  'controllerId',
  'controller',
  'status',
  'outcome',
  'moving',
  'cutShort',
  'createdAt',
  'sentAt',
] as const;
export type AttemptState = Pick<Attempt, (typeof ATTEMPT_STATE_COLUMNS)[number]>;

/** An attempt that holds slots, with what its build says about stopping and losing it. */
export type OpenAttempt = Attempt & Pick<Build, 'stopReason' | 'onLoss'>;
