import { Column, Entity, PrimaryColumn, PrimaryGeneratedColumn } from 'typeorm';

/** The `webhookId` of a build's own `callbackUrl`. */
export const CALLBACK_URL_WEBHOOK_ID = 0;

@Entity('webhooks')
export class Webhook {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  @Column('varchar') url!: string;
  /** Empty for all, as is `jobs`. */
  @Column('simple-json') events!: string[];
  @Column('simple-json') jobs!: string[];
  @Column('datetime') createdAt!: Date;
}

@Entity('signing_keys')
export class SigningKey {
  @PrimaryColumn('varchar') tenant!: string;
  @PrimaryColumn('int') webhookId!: number;
  /** Sealed, as is the previous one. */
  @Column('text') secret!: string;
  @Column('text', { nullable: true }) previousSecret!: string | null;
  @Column('datetime', { nullable: true }) previousUntil!: Date | null;
}

export const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;

/** A row of `deliveries`, without the body. */
export interface Delivery {
  id: number;
  tenant: string;
  buildId: number;
  webhookId: number;
  sequence: number;
  type: string;
  url: string;
  receiver: string;
  origin: string;
  /** Of its body, in bytes. */
  size: number;
  status: (typeof DELIVERY_STATUSES)[number];
  tries: number;
  dueAt: Date | null;
  lastStatus: number | null;
  lastError: string | null;
  createdAt: Date;
  deliveredAt: Date | null;
}
