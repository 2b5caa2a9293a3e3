import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The secret that signs the messages of one webhook, or those to a tenant's callback URLs. */
@Entity('signing_keys')
export class SigningKey {
  @PrimaryColumn('varchar') tenant!: string;
  @PrimaryColumn('int') webhookId!: number;
  /** Encrypted. */
  @Column('text') secret!: string;
  /** Encrypted. After a rotation, messages are also signed with it until `previousUntil`. */
  @Column('text', { nullable: true }) previousSecret!: string | null;
  @Column('datetime', { nullable: true }) previousUntil!: Date | null;
}
