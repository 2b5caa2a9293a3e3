import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A part of a plugin file, small enough for one statement. */
@Entity('plugin_file_chunks')
export class PluginFileChunk {
  @PrimaryColumn('char') sha256!: string;
  /** The offset in the file. */
  @PrimaryColumn('int') start!: number;
  @Column('mediumblob') bytes!: Buffer;
}
