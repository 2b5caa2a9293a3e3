import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import { overwriting, type Transaction } from '../../platform/database/transaction';
import type { RetryItem } from '../../platform/loops/retries';
import { Delivery, type DeliveryStatus, destinationOf } from './delivery.entity';
import { EventBody } from './event-body.entity';

/** Selects the body of the delivery `d`, which is its own or the one that it shares. */
const BODY = `IF(d.body <> '', d.body,
  (SELECT e.body FROM event_bodies e WHERE e.buildId = d.buildId AND e.sequence = d.sequence))`;
const LISTED_COLUMNS = `d.id, d.buildId, d.webhookId, d.url, d.type, d.sequence, d.status, d.tries, d.dueAt, d.lastStatus,
  d.lastError, d.createdAt, d.deliveredAt, w.name AS webhook, w.url AS webhookUrl`;
const WITH_WEBHOOK = 'deliveries d LEFT JOIN webhooks w ON w.id = d.webhookId';

/** A delivery with the name and the current address of its webhook, if that still exists. */
export type ListedDelivery = Omit<Delivery, 'tenant' | 'receiver' | 'origin' | 'body' | 'size'> & {
  webhook: string | null;
  webhookUrl: string | null;
};
export type DueDelivery = Pick<Delivery, 'id' | 'tenant' | 'receiver' | 'origin' | 'size'>;
export type DeliveryToSend = Pick<Delivery, 'id' | 'buildId' | 'webhookId' | 'url' | 'tries' | 'createdAt'> & {
  bytes: Buffer;
};

interface DeliveryFilter {
  tenant: string;
  beforeId: number;
  buildId?: number;
  webhook?: string;
  status?: DeliveryStatus;
}

interface DueExclusions {
  ids: RetryItem['id'][];
  receivers: string[];
  origins: string[];
  /** Of these tenants, only deliveries of up to `smallBytes` are wanted. */
  tenants: string[];
  smallBytes: number;
}

/** The tables `deliveries` and `event_bodies`. What runs for every event or every try is written by hand, for speed. */
@Injectable()
export class DeliveriesRepository {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  list({ tenant, beforeId, buildId, webhook, status }: DeliveryFilter, limit: number): Promise<ListedDelivery[]> {
    const [where, values] = whereAll({
      'd.tenant = ?': tenant,
      'd.id < ?': beforeId,
      'd.buildId = ?': buildId,
      'w.name = ?': webhook,
      'd.status = ?': status,
    });
    return this.database.rows(
      `SELECT ${LISTED_COLUMNS} FROM ${WITH_WEBHOOK} WHERE ${where} ORDER BY d.id DESC LIMIT ?`,
      [...values, limit],
    );
  }

  async findWithBody(tenant: string, id: number): Promise<(ListedDelivery & { body: string }) | undefined> {
    const [row] = await this.database.rows<ListedDelivery & { body: string }>(
      `SELECT ${LISTED_COLUMNS}, ${BODY} AS body FROM ${WITH_WEBHOOK} WHERE d.id = ? AND d.tenant = ?`,
      [id, tenant],
    );
    return row;
  }

  /** The lock makes a delivery whose result is being recorded wait for the caller's new rows, which it then makes due. */
  lockOfBuild(tx: Transaction, buildId: number): Promise<Pick<Delivery, 'buildId' | 'webhookId' | 'status'>[]> {
    return tx.rowsFor(
      'SELECT buildId, webhookId, status FROM deliveries FORCE INDEX (by_build) WHERE buildId IN (?) FOR UPDATE',
      'buildId',
      buildId,
    );
  }

  add(tx: Transaction, deliveries: Partial<Delivery>[]): Promise<void> {
    return tx.add(Delivery, deliveries);
  }

  /** Overwrites, because loading a dump that is older than this table leaves its rows in place, and builds then repeat events. */
  saveSharedBody(tx: Transaction, event: EventBody): Promise<void> {
    const { body, createdAt } = event;
    return tx.upsert(EventBody, [event], overwriting({ body, createdAt }));
  }

  /** The longest overdue first. */
  findDue(now: Date, except: DueExclusions, limit: number): Promise<DueDelivery[]> {
    const { ids, receivers, origins, tenants, smallBytes } = except;
    return this.database.rows(
      `SELECT id, tenant, receiver, origin, size FROM deliveries FORCE INDEX (due)
       WHERE status = 'pending' AND dueAt <= ? AND receiver NOT IN (?) AND origin NOT IN (?) AND id NOT IN (?)
         AND (size <= ? OR tenant NOT IN (?))
       ORDER BY dueAt LIMIT ?`,
      [now, ['', ...receivers], ['', ...origins], [0, ...ids], smallBytes, ['', ...tenants], limit],
    );
  }

  /** By way of the index `due` this would lock other deliveries too, and deadlock with the recording of their results. */
  async claimIfDue(id: number, now: Date, until: Date): Promise<boolean> {
    const matched = await this.database.execute(
      `UPDATE deliveries FORCE INDEX (PRIMARY) SET dueAt = ?, tries = tries + 1
       WHERE id = ? AND status = 'pending' AND dueAt <= ?`,
      [until, id, now],
    );
    return matched > 0;
  }

  async findToSend(id: number): Promise<DeliveryToSend | undefined> {
    const [delivery] = await this.database.rows<DeliveryToSend>(
      `SELECT id, buildId, webhookId, url, tries, createdAt, CAST(${BODY} AS BINARY) AS bytes
       FROM deliveries d WHERE id = ?`,
      [id],
    );
    return delivery;
  }

  /** A build's deliveries to one webhook, in the order of their events. */
  lockInOrder(
    tx: Transaction,
    buildId: number,
    webhookId: number,
  ): Promise<Pick<Delivery, 'id' | 'status' | 'tries' | 'dueAt'>[]> {
    return tx.rows(
      'SELECT id, status, tries, dueAt FROM deliveries FORCE INDEX (by_build) WHERE buildId = ? AND webhookId = ? ORDER BY sequence FOR UPDATE',
      [buildId, webhookId],
    );
  }

  /** For a delivery that `lockInOrder` has locked. */
  updateLocked(tx: Transaction, id: number, changes: Partial<Delivery>): Promise<void> {
    return tx.set(Delivery, id, changes);
  }

  async redirect(id: number, url: string): Promise<void> {
    await this.database.manager.update(Delivery, { id }, destinationOf(url));
  }

  async redirectUndelivered(tx: Transaction, webhookId: number, url: string): Promise<void> {
    await tx.manager.update(Delivery, { webhookId, status: In(['pending', 'failed']) }, destinationOf(url));
  }

  async failPending(tx: Transaction, webhookId: number, lastError: string): Promise<void> {
    await tx.manager.update(Delivery, { webhookId, status: 'pending' }, { status: 'failed', dueAt: null, lastError });
  }

  /** Leaves a delivery alone that waits for an earlier event of its build. */
  async restartUnlessWaiting(id: number, url: string, dueAt: Date): Promise<void> {
    await this.database.manager
      .createQueryBuilder()
      .update(Delivery, { status: 'pending', tries: 0, dueAt, ...destinationOf(url) })
      .where("id = :id AND (status <> 'pending' OR dueAt IS NOT NULL)", { id })
      .execute();
  }

  /** Returns how many were deleted. */
  deleteCreatedBefore(tx: Transaction, status: DeliveryStatus, before: Date, limit: number): Promise<number> {
    return tx.execute('DELETE FROM deliveries WHERE status = ? AND createdAt < ? ORDER BY createdAt LIMIT ?', [
      status,
      before,
      limit,
    ]);
  }

  /** Returns how many were deleted. */
  deleteUnusedBodiesBefore(tx: Transaction, before: Date, limit: number): Promise<number> {
    return tx.execute(
      `DELETE FROM event_bodies WHERE createdAt < ? AND NOT EXISTS (SELECT 1 FROM deliveries d
         WHERE d.buildId = event_bodies.buildId AND d.sequence = event_bodies.sequence) ORDER BY createdAt LIMIT ?`,
      [before, limit],
    );
  }

  async deleteOfBuilds(tx: Transaction, buildIds: number[]): Promise<void> {
    await tx.manager.delete(Delivery, { buildId: In(buildIds) });
    await tx.manager.delete(EventBody, { buildId: In(buildIds) });
  }
}
