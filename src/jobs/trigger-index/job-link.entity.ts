import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

export type LinkEnd = 'upstream' | 'downstream';

export const OPPOSITE_END = { upstream: 'downstream', downstream: 'upstream' } as const;

/** A result of the upstream job starts a build of the downstream job. Either of the two may declare the link. */
@Entity('job_links')
export class JobLink {
  @PrimaryGeneratedColumn() id!: number;
  /** The job that declares the link. */
  @Column('int') holderId!: number;
  /** Which end the holder names. The holder is the other end. */
  @Column('varchar') named!: LinkEnd;
  @Column('text') name!: string;
  /** A digest of the tenant and `name`. */
  @Column('char') firstKey!: string;
  /** The job that is meant if there is none called `name`. */
  @Column('text', { nullable: true }) fallback!: string | null;
  @Column('char', { nullable: true }) fallbackKey!: string | null;
  /** The worst result that counts, as an index into `RESULT_THRESHOLDS`. */
  @Column('tinyint') threshold!: number;
  /** The named end is null while the tenant has no job of either name. */
  @Column('int', { nullable: true }) upstreamId!: number | null;
  @Column('int', { nullable: true }) downstreamId!: number | null;
}
