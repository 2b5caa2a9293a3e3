import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The restore marker in the last table that a dump loads. */
@Entity('zz_seal')
export class LastRestoreMarker {
  @PrimaryColumn('tinyint') singleton!: number;
  @Column('float') mark!: number;
}
