import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';

/** Keeps a job version, or with the `versionId` `ALL_JOBS` every job, off a controller for a while. */
@Entity('holds')
export class Backoff {
  @PrimaryColumn('int') controllerId!: number;
  @PrimaryColumn('int') versionId!: number;
  /** Failures in a row. */
  @Column('int', { name: 'strikes' }) failures!: number;
  @Column('datetime') until!: Date;
  @Column('text', { transformer: clipped }) reason!: string;
  /** The permission that Jenkins named in its refusal. The doctor reports it. */
  @Column('text', { nullable: true }) missingPermission?: string | null;
}
