import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('tenants')
export class Tenant {
  @PrimaryColumn('varchar') name!: string;
  @Column('varchar') description!: string;
  @Column('boolean') disabled!: boolean;
  /** Whether it may use the controllers that name no tenants. Null if it does since an upgrade, unconfirmed. */
  @Column('boolean', { nullable: true }) shared!: boolean | null;
  @Column('int') weight!: number;
  @Column('int', { nullable: true }) maxRunning!: number | null;
  @Column('tinyint') maxPriority!: number;
  @Column('int', { nullable: true }) backlogLimit!: number | null;
  /** For its new jobs that state none. */
  @Column('varchar', { nullable: true }) onLoss!: 'rerun' | 'never' | null;
  @Column('datetime') createdAt!: Date;
}
