import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An encrypted part of an upload, small enough for one statement. */
@Entity('upload_chunks')
export class UploadChunk {
  @PrimaryColumn('char') chunksKey!: string;
  /** The offset in the file. */
  @PrimaryColumn('int') start!: number;
  @Column('mediumblob') bytes!: Buffer;
}
