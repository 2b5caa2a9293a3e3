import { Injectable } from '@nestjs/common';
import { In, IsNull, LessThan, Not } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import type { OpenAlert } from './alert-condition';
import { Alert } from './alert.entity';

interface AlertFilter {
  beforeId: number;
  kind?: string;
  state?: 'open' | 'closed';
}

type Ending = Pick<Alert, 'clearTitle' | 'clearDetail' | 'closedAt'>;

/** The table `alerts`. */
@Injectable()
export class AlertsRepository {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  list({ beforeId, kind, state }: AlertFilter, take: number): Promise<Alert[]> {
    const where = {
      id: LessThan(beforeId),
      ...(kind !== undefined && { kind }),
      ...(state && { closedAt: state === 'open' ? IsNull() : Not(IsNull()) }),
    };
    return this.database.manager.find(Alert, { where, order: { id: 'DESC' }, take });
  }

  /** Raw, as it runs for each kind of alert every second. */
  live(kind: string): Promise<OpenAlert[]> {
    return this.database.rows('SELECT id, subject, name, openedAt FROM alerts WHERE kind = ? AND live = TRUE', [kind]);
  }

  async liveIds(tx: Transaction, kind: string, subjects: string[]): Promise<number[]> {
    const where = { kind, live: true, subject: In(subjects) };
    const alerts = await tx.manager.find(Alert, { select: { id: true }, where, order: { id: 'ASC' } });
    return alerts.map(({ id }) => id);
  }

  /** Fails (`isDuplicate`) if a subject has a live alert of that kind already. */
  async insert(sql: Sql, alerts: Partial<Alert>[]): Promise<void> {
    await sql.insertMany(Alert, alerts);
  }

  async setOpenedAt(tx: Transaction, id: number, openedAt: Date): Promise<void> {
    await tx.manager.update(Alert, { id }, { openedAt });
  }

  /** Lets the subjects of these alerts get new ones. */
  async markNotLive(tx: Transaction, ids: number[]): Promise<void> {
    await tx.manager.update(Alert, { id: In(ids) }, { live: null });
  }

  /** Returns whether the alert was open. */
  async closeIfOpen(tx: Transaction, id: number, ending: Ending): Promise<boolean> {
    return Boolean((await tx.manager.update(Alert, { id, closedAt: IsNull() }, ending)).affected);
  }

  async closeAndMarkNotLive(id: number, ending: Ending): Promise<void> {
    await this.database.manager.update(Alert, { id }, { ...ending, live: null });
  }

  /** Their notices go with them. */
  async deleteClosedBefore(tx: Transaction, before: Date, limit: number): Promise<void> {
    await tx.execute('DELETE FROM alerts WHERE closedAt < ? ORDER BY closedAt LIMIT ?', [before, limit]);
  }
}
