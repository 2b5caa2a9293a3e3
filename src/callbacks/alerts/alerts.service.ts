import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { NEWEST, pageOf } from '../../gateway/http/paging';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import { groupBy } from '../../platform/util/group-by';
import type { AlertDto, AlertPage, AlertQuery } from './alerts.dto';
import type { AlertRow, NoticeRow } from './rows';

function show(alert: AlertRow, notices: NoticeRow[]): AlertDto {
  const { id, kind, title, detail, action, clearTitle, clearDetail, openedAt, closedAt } = alert;
  return {
    id,
    kind,
    state: closedAt ? 'closed' : 'open',
    title,
    detail,
    action,
    allClear: clearTitle && `${clearTitle}. ${clearDetail}`,
    openedAt: openedAt.toISOString(),
    closedAt: iso(closedAt),
    notices: notices.map(({ channel, type, status, tries, lastError, sentAt }) => ({
      channel,
      type,
      status,
      tries,
      lastError,
      sentAt: iso(sentAt),
    })),
  };
}

/** The alerts, as an operator sees them. */
@Injectable()
export class AlertsService {
  constructor(private readonly database: Database) {}

  async list({ state, kind, limit, cursor = NEWEST }: AlertQuery): Promise<AlertPage> {
    const [where, values] = whereAll({ 'id < ?': cursor, 'kind = ?': kind });
    const inState = state ? `AND closedAt IS ${state === 'open' ? 'NULL' : 'NOT NULL'}` : '';
    const alerts = await this.database.rows<AlertRow>(
      `SELECT * FROM alerts WHERE ${where} ${inState} ORDER BY id DESC LIMIT ?`,
      [...values, limit + 1],
    );
    const notices = await this.database.rows<NoticeRow>(
      'SELECT * FROM alert_notices WHERE alertId IN (?) ORDER BY id',
      [[0, ...alerts.map(({ id }) => id)]],
    );
    const noticesOf = groupBy(notices, ({ alertId }) => alertId);
    return pageOf(
      alerts,
      limit,
      ({ id }) => id,
      (alert) => show(alert, noticesOf.get(alert.id) ?? []),
    );
  }
}
