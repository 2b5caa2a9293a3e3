import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { Want } from '../../jobs/wanted-resources';
import { clipped } from '../../platform/database/clipped-text';

/** What a claim asks for. It gets all that it wants at once, or nothing. */
export interface LockRequest {
  wants: Want[];
  /** The variable that gets the names. */
  variable?: string;
  /** Why the build locks them, for people. */
  reason?: string;
  priority?: number;
  /** It goes to the front of the line. */
  inversePrecedence?: boolean;
  /** A label takes any of its free resources, and not the first. */
  random?: boolean;
  skipIfLocked?: boolean;
  /** How long it waits at most, and the same in words. */
  timeout?: { ms: number; text: string };
  /** Names the request in the build's log. */
  title?: string;
}

/**
 * `asked` is new, and becomes `held`, `waiting` or `skipped`. `failed` has waited too long, or has lost a lock; it keeps
 * its other locks until it has ended.
 */
export type ClaimState = 'asked' | 'waiting' | 'held' | 'skipped' | 'failed';

/** One `lock` step, or the resources of a job with which an attempt was placed. It is deleted once it is known to have ended. */
@Entity('lock_claims')
export class LockClaim {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('bigint') attemptId!: number;
  /** Null for a job's resources. */
  @Column('bigint', { nullable: true }) questionId!: number | null;
  @Column('simple-json') request!: LockRequest;
  @Column('varchar') state!: ClaimState;
  /** Its step waits, and has not been heard for a while. */
  @Column('boolean') silent!: boolean;
  @Column('text', { nullable: true, transformer: clipped }) failure!: string | null;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) grantedAt!: Date | null;
}
