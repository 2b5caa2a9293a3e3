import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { CutoverStage } from './import.dto';

/** Where an imported job came from, and how far its cut-over is. */
@Entity('moves')
export class JobImport {
  @PrimaryColumn('int') jobId!: number;
  @Column('varchar') tenant!: string;
  /** The job's name at the source. It stays when the job is renamed here. */
  @Column('varchar') name!: string;
  @Column('varchar') nameKey!: string;
  /** The URL of the Jenkins, or the path of its home folder. */
  @Column('varchar') source!: string;
  /** Of the config.xml as it was last imported. It tells on which side the job has been edited since. */
  @Column('char') digest!: string;
  @Column('varchar') stage!: CutoverStage;
  /** The job was disabled before it was handed over, and is to be disabled afterwards. */
  @Column('boolean') staysDisabled!: boolean;
  /** The controller whose own job became our copy. */
  @Column('varchar', { nullable: true }) adoptedBy!: string | null;
  /** The config.xml that the adoption replaced, encrypted. */
  @Column('mediumtext', { nullable: true }) original!: string | null;
  @Column('datetime') changedAt!: Date;
}
