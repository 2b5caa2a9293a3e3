import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The one row that describes the installation: its id and its encryption keys. */
@Entity('installation')
export class InstallationRecord {
  @PrimaryColumn('tinyint') singleton!: number;
  @Column('char') id!: string;
  /** The key that encrypts all that is written. */
  @Column('char') keyId!: string;
  /** Set during a rotation, while values encrypted with this key may remain. */
  @Column('char', { nullable: true }) oldKeyId!: string | null;
  /** Encrypted. */
  @Column('text', { nullable: true }) signingKey!: string | null;
  @Column('datetime', { nullable: true }) rotatedAt!: Date | null;
}
