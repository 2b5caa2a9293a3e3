import { Entity, PrimaryColumn } from 'typeorm';

/** Finds builds by an entry of their metadata. */
@Entity('build_tags')
export class BuildTag {
  /** A digest of the tenant and `key=value`. */
  @PrimaryColumn('char') tag!: string;
  @PrimaryColumn('bigint') buildId!: number;
}
