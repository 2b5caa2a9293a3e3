import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A file for builds' parameters. */
@Entity('uploads')
export class Upload {
  /** The order in which a key rotation walks the table. */
  @PrimaryGeneratedColumn() rowId!: number;
  /** A digest of the tenant, the name and the bytes. A draft, whose bytes are still arriving, has a random one. */
  @Column('char') id!: string;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  /** A draft's grows with its chunks. */
  @Column('int') size!: number;
  /** Null for a draft, and once its chunks are being deleted. */
  @Column('char', { nullable: true }) sha256!: string | null;
  @Column('char') chunksKey!: string;
  /** The key of the chunks' cipher, encrypted. Null for a draft. */
  @Column('text', { nullable: true }) secret!: string | null;
  /** When it is deleted, unless a build has it then. Null once one was found to. */
  @Column('datetime', { nullable: true }) expiresAt!: Date | null;
}
