import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An uploaded `.hpi` file. Its row is written after its chunks. */
@Entity('plugin_files')
export class PluginFile {
  @PrimaryColumn('char') sha256!: string;
  @Column('varchar') name!: string;
  @Column('varchar') version!: string;
  /** The oldest version of Jenkins that can load the plugin. */
  @Column('varchar', { nullable: true }) requiredCore!: string | null;
  @Column('int') size!: number;
  @Column('varchar') uploadedBy!: string;
  @Column('datetime') uploadedAt!: Date;
}
