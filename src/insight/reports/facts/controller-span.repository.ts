import { Injectable } from '@nestjs/common';
import { In, IsNull, LessThan, MoreThan, Or } from 'typeorm';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import { ControllerSpan } from './controller-span.entity';

/** Reads and writes `controller_spans`. */
@Injectable()
export class ControllerSpanRepository {
  constructor(private readonly database: Database) {}

  findOverlapping(since: Date, until: Date): Promise<ControllerSpan[]> {
    return this.database.manager.findBy(ControllerSpan, {
      until: Or(IsNull(), MoreThan(since)),
      since: LessThan(until),
    });
  }

  findOpen(): Promise<ControllerSpan[]> {
    return this.database.manager.findBy(ControllerSpan, { until: IsNull() });
  }

  /** When the controller's last closed span ended. Null if it has none. */
  async lastEndOf(sql: Sql, controller: number): Promise<Date | null> {
    const [last] = await sql.rows<Pick<ControllerSpan, 'until'>>(
      'SELECT MAX(until) AS until FROM controller_spans WHERE controller = ?',
      [controller],
    );
    return last?.until ?? null;
  }

  async insertAll(sql: Sql, spans: Omit<ControllerSpan, 'id'>[]): Promise<void> {
    await sql.insertMany(ControllerSpan, spans);
  }

  async closeOpenSpanOf(sql: Sql, controller: number, until: Date): Promise<void> {
    await sql.manager.update(ControllerSpan, { controller, until: IsNull() }, { until });
  }

  async closeAll(sql: Sql, ids: number[], until: Date): Promise<void> {
    await sql.manager.update(ControllerSpan, { id: In(ids) }, { until });
  }
}
