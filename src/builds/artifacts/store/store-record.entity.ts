import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../../platform/database/clipped-text';

/** Which store is the installation's. The table has one row, once an instance has had a store. */
@Entity('artifact_store')
export class StoreRecord {
  @PrimaryColumn('tinyint') singleton!: number;
  /** The name of an empty file that only the installation's store has. */
  @Column('varchar') markerFile!: string;
  /** Which instance last found itself without that store. */
  @Column('text', { nullable: true, transformer: clipped }) mismatch!: string | null;
  @Column('datetime', { nullable: true }) mismatchAt!: Date | null;
}
