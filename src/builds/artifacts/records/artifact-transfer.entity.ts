import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../../platform/database/clipped-text';

/**
 * `partial`: all that the limits allow is stored. `failed`: it was given up, or a file could not be had.
 * `discarded`: the job's rule keeps the artifacts no longer.
 */
export const TRANSFER_STATUSES = ['pending', 'copied', 'partial', 'failed', 'discarded'] as const;
export type TransferStatus = (typeof TRANSFER_STATUSES)[number];

/** The request to put one execution's artifacts in the store, and what became of it. The API calls it a `copy`. */
@Entity('artifact_copies')
export class ArtifactTransfer {
  @PrimaryColumn('bigint') attemptId!: number;
  @Column('bigint') buildId!: number;
  @Column('int') controllerId!: number;
  @Column('int') jobId!: number;
  @Column('varchar') status!: TransferStatus;
  /** How often it was requested. A run that began in an earlier round can't end the transfer. */
  @Column('int') round!: number;
  /** This round has looked at what the store holds and what the controller lists. */
  @Column('boolean') planned!: boolean;
  /** The execution was seen to have artifacts when it ended. */
  @Column('boolean') expected!: boolean;
  /** The job's discard rule applies, and the store may still hold files of this transfer. */
  @Column('boolean') discardable!: boolean;
  /** How many files the controller listed. Files past the limit on their number have no row. */
  @Column('int', { nullable: true }) total!: number | null;
  /** Failed runs since a file last arrived. */
  @Column('int') tries!: number;
  /** What made the last run fail. For `space` and `wrong_store` the transfer is never given up. */
  @Column('varchar', { nullable: true }) blame!: 'store' | 'controller' | 'space' | 'wrong_store' | null;
  @Column('text', { nullable: true, transformer: clipped }) reason!: string | null;
  @Column('datetime') requestedAt!: Date;
  /** When its next run is due. Null once it has ended. */
  @Column('datetime', { nullable: true }) dueAt!: Date | null;
  @Column('datetime', { nullable: true }) failingSince!: Date | null;
  @Column('datetime', { nullable: true }) finishedAt!: Date | null;
}
