import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A restore that was noticed. What happened between `lostSince` and `noticedAt` is unknown. */
@Entity('restores')
export class Restore {
  @PrimaryColumn('bigint') era!: number;
  @Column('datetime') lostSince!: Date;
  @Column('datetime') noticedAt!: Date;
  /** An operator has said that no data was lost. */
  @Column('boolean') falseAlarm!: boolean;
}
