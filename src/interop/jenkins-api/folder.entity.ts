import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A folder that was made through Jenkins' API, or has lost an item through it. Others exist only in their jobs' names. */
@Entity('folders')
export class Folder {
  @PrimaryColumn('varchar') tenant!: string;
  @PrimaryColumn('varchar') nameKey!: string;
  /** The full name. */
  @Column('varchar') name!: string;
  /** Encrypted. Null if no config.xml was ever posted for the folder. */
  @Column('mediumtext', { nullable: true }) configXml!: string | null;
}
