import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../../platform/database/clipped-text';

/** One file of a transfer. */
@Entity('artifact_files')
export class ArtifactFile {
  @PrimaryColumn('bigint') attemptId!: number;
  /** A digest of `path`, which may be too long for a key and may end in a space. */
  @PrimaryColumn('char') pathKey!: string;
  /** In the controller's list. */
  @Column('int') position!: number;
  @Column('mediumtext') path!: string;
  /** These three are as `ListedArtifact` has them. */
  @Column('smallint', { nullable: true }) mode!: number | null;
  @Column('bigint', { nullable: true }) modifiedMs!: number | null;
  @Column('text', { nullable: true }) link!: string | null;
  /** `skipped`: it is past a limit. */
  @Column('varchar') state!: 'pending' | 'copied' | 'skipped' | 'failed';
  @Column('int') tries!: number;
  /** The bytes so far, while the file is on its way. */
  @Column('bigint') received!: number;
  /** Known once the store has held the file, or the controller has said that it is too large. */
  @Column('bigint', { nullable: true }) size!: number | null;
  /** Set once the store has held the file. */
  @Column('char', { nullable: true }) sha256!: string | null;
  @Column('text', { nullable: true, transformer: clipped }) reason!: string | null;
}
