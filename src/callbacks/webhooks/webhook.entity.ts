import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** The `webhookId` that stands for a build's own `callbackUrl`. */
export const CALLBACK_URL_WEBHOOK_ID = 0;

/** A tenant's subscription to the events of its builds. */
@Entity('webhooks')
export class Webhook {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  @Column('varchar') url!: string;
  /** Event types. Empty for all. */
  @Column('simple-json') events!: string[];
  /** Job names, or `folder/*`. Empty for all. */
  @Column('simple-json') jobs!: string[];
  @Column('datetime') createdAt!: Date;
}
