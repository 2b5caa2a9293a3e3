import { Injectable } from '@nestjs/common';
import { iso } from '../../gateway/http/fields';
import { NEWEST, pageOf } from '../../gateway/http/paging';
import { groupBy } from '../../platform/util/group-by';
import type { AlertNotice } from './alert-notice.entity';
import type { Alert } from './alert.entity';
import type { AlertDto, AlertPage, AlertQuery } from './alerts.dto';
import { AlertsRepository } from './alerts.repository';
import { NoticesRepository } from './notices.repository';

function show(alert: Alert, notices: AlertNotice[]): AlertDto {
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

/** Lists the alerts for an operator. */
@Injectable()
export class AlertsService {
  constructor(
    private readonly alerts: AlertsRepository,
    private readonly notices: NoticesRepository,
  ) {}

  async list({ state, kind, limit, cursor = NEWEST }: AlertQuery): Promise<AlertPage> {
    const alerts = await this.alerts.list({ beforeId: cursor, kind, state }, limit + 1);
    const notices = await this.notices.ofAlerts(alerts.map(({ id }) => id));
    const noticesOf = groupBy(notices, ({ alertId }) => alertId);
    return pageOf(
      alerts,
      limit,
      ({ id }) => id,
      (alert) => show(alert, noticesOf.get(alert.id) ?? []),
    );
  }
}
