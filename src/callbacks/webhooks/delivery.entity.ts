import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { digest } from '../../platform/crypto/digest';
import { clipped } from '../../platform/database/clipped-text';

export const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

/** The `lastError` of the deliveries that were pending when their webhook was deleted. */
export const WEBHOOK_DELETED = 'the webhook was deleted';

/** A row of the outbox: one event of a build, on its way to one webhook or callback URL. */
@Entity('deliveries')
export class Delivery {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('bigint') buildId!: number;
  @Column('int') webhookId!: number;
  /** Counts the build's events from 1. */
  @Column('int') sequence!: number;
  @Column('varchar') type!: string;
  @Column('varchar') url!: string;
  /** Digests of the URL without its query, and of its origin. The requests in flight are limited for each. */
  @Column('char') receiver!: string;
  @Column('char') origin!: string;
  /** Empty if the event has several deliveries, which share an `EventBody`. */
  @Column('mediumtext') body!: string;
  /** The bytes of the body, wherever it is stored. */
  @Column('int') size!: number;
  @Column('varchar') status!: DeliveryStatus;
  @Column('int') tries!: number;
  /** A pending delivery has none while an earlier event of its build is pending for the same webhook. */
  @Column('datetime', { nullable: true }) dueAt!: Date | null;
  @Column('int', { nullable: true }) lastStatus!: number | null;
  @Column('varchar', { nullable: true, transformer: clipped }) lastError!: string | null;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) deliveredAt!: Date | null;
}

export type Destination = Pick<Delivery, 'url' | 'receiver' | 'origin'>;

/** The columns of a delivery that say where it goes. */
export function destinationOf(url: string): Destination {
  const { origin, pathname } = new URL(url);
  return { url, receiver: digest(origin, pathname), origin: digest(origin) };
}
