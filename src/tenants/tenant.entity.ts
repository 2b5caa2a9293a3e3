import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('tenants')
export class Tenant {
  @PrimaryColumn('varchar') name!: string;
  @Column('varchar') description!: string;
  @Column('boolean') disabled!: boolean;
  @Column('int') weight!: number;
  @Column('int', { nullable: true }) maxRunning!: number | null;
  @Column('tinyint') maxPriority!: number;
  @Column('int', { nullable: true }) backlogLimit!: number | null;
  /** For its new jobs that state none. */
  @Column('varchar', { nullable: true }) onLoss!: 'rerun' | 'never' | null;
  @Column('datetime') createdAt!: Date;
}
