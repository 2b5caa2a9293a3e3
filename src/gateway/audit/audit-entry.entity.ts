import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('audit_entries')
export class AuditEntry {
  @PrimaryGeneratedColumn() id!: number;
  @Column('datetime') at!: Date;
  @Column('varchar') tenant!: string;
  @Column('varchar') actor!: string;
  @Column('int', { nullable: true }) tokenId!: number | null;
  @Column('varchar') action!: string;
  @Column('varchar') target!: string;
  @Column('simple-json') details!: object;
  @Column('varchar') requestId!: string;
  @Column('varchar') address!: string;
}
