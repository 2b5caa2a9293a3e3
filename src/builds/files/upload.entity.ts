import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A file for builds' parameters. */
@Entity('uploads')
export class Upload {
  /** A digest of the tenant, the name and the bytes. A draft, whose bytes are still arriving, has a random one. */
  @PrimaryColumn('char') id!: string;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  @Column('int') size!: number;
  /** Null for a draft, and once its chunks are being deleted. */
  @Column('char', { nullable: true }) sha256!: string | null;
  @Column('char') chunksKey!: string;
  /** When it is deleted, unless a build has it then. Null once one was found to. */
  @Column('datetime', { nullable: true }) expiresAt!: Date | null;
}
