import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The restore marker in the first table that a dump loads. restore-marker.ts explains it. */
@Entity('aa_seal')
export class FirstRestoreMarker {
  @PrimaryColumn('tinyint') singleton!: number;
  @Column('float') mark!: number;
  /** Changes with every restore. */
  @Column('bigint') era!: number;
}
