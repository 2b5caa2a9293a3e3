import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The secret with which a tenant's git hosts sign their webhooks. Both secrets are encrypted. */
@Entity('push_secrets')
export class PushSecret {
  @PrimaryColumn('varchar') tenant!: string;
  @Column('text') secret!: string;
  /** The secret that was replaced, which is still accepted until `previousUntil`. */
  @Column('text', { nullable: true }) previousSecret!: string | null;
  @Column('datetime', { nullable: true }) previousUntil!: Date | null;
}
