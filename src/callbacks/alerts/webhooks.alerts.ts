import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { counted, durationText, oneLine, quoted } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import type { Delivery } from '../webhooks/delivery.entity';
import { CALLBACK_URL_WEBHOOK_ID } from '../webhooks/webhook.entity';
import type { AlertFinding, AllClearText, OpenAlert } from './alert-condition';
import { AlertEvaluator } from './alert-evaluator';
import { AlertSettings } from './alert-settings';

/** All callback URLs share one range of the index, so only this many of their deliveries are looked at. */
const SAMPLE = 1000;
const COLUMNS = 'd.webhookId, d.origin, d.url, d.tenant, d.buildId, d.lastError, d.createdAt';

type Stuck = Pick<Delivery, 'webhookId' | 'origin' | 'url' | 'tenant' | 'buildId' | 'lastError' | 'createdAt'> & {
  webhook: string | null;
};

const subjectOf = ({ webhookId, origin }: Stuck) =>
  webhookId === CALLBACK_URL_WEBHOOK_ID ? `${webhookId} ${origin}` : `${webhookId}`;

/** A tenant's webhook, or the host of callback URLs, whose oldest delivery keeps failing. */
@Injectable()
export class WebhookAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly database: Database,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({
      kind: 'webhook.failing',
      everyMs: 2000,
      find: (open) => this.find(open),
      allClear: (alert) => this.allClear(alert),
    });
  }

  private async find(open: ReadonlySet<string>): Promise<AlertFinding[]> {
    const stuck = await this.database.rows<Stuck>(
      `SELECT ${COLUMNS}, w.name AS webhook FROM (
         SELECT MIN(id) AS id FROM deliveries FORCE INDEX (by_webhook) WHERE status = 'pending' GROUP BY webhookId, status
       ) heads STRAIGHT_JOIN deliveries d ON d.id = heads.id STRAIGHT_JOIN webhooks w ON w.id = d.webhookId
       WHERE d.lastError IS NOT NULL
       UNION ALL
       SELECT ${COLUMNS}, NULL FROM (
         SELECT id FROM deliveries FORCE INDEX (by_webhook) WHERE webhookId = ? AND status = 'pending' ORDER BY id LIMIT ${SAMPLE}
       ) oldest STRAIGHT_JOIN deliveries d ON d.id = oldest.id WHERE d.lastError IS NOT NULL
       ORDER BY createdAt`,
      [CALLBACK_URL_WEBHOOK_ID],
    );
    return [...groupBy(stuck, subjectOf)].flatMap(([subject, [oldest]]) => {
      const graceMs = open.has(subject) ? 0 : this.settings.env.JSCHED_ALERT_WEBHOOK_AFTER_MS;
      return oldest && this.clock.msSince(oldest.createdAt) >= graceMs ? [this.findingOf(subject, oldest)] : [];
    });
  }

  private findingOf(subject: string, { webhook, url, tenant, buildId, lastError, createdAt }: Stuck): AlertFinding {
    // The rest of the URL may hold a secret.
    const host = oneLine(new URL(url).host);
    const name = webhook
      ? `Webhook ${quoted(webhook)} of tenant ${quoted(tenant)}`
      : `The callback receiver at ${host}`;
    return {
      subject,
      name,
      describe: () => ({
        title: `${name} is failing`,
        detail: `An event of build ${buildId} (tenant ${quoted(tenant)}) has not reached ${host} in ${durationText(this.clock.msSince(createdAt))}: ${oneLine(lastError ?? '')}. Builds run as usual, but the receiver doesn't hear of them. Each event is retried for about a day.`,
        action:
          'Tell the tenant, or mend the receiver. GET /api/v1/deliveries?status=pending lists what waits, and POST /api/v1/deliveries/{id}/resend tries one at once.',
      }),
    };
  }

  private async allClear({ subject, name }: OpenAlert): Promise<AllClearText> {
    const [webhookId, origin] = subject.split(' ');
    const failed = await this.database.rows<Pick<Delivery, 'origin'>>(
      `SELECT origin FROM deliveries FORCE INDEX (by_webhook) WHERE webhookId = ? AND status = 'failed' ORDER BY id DESC LIMIT ${SAMPLE}`,
      [Number(webhookId)],
    );
    const givenUp = failed.filter((delivery) => !origin || delivery.origin === origin).length;
    if (givenUp === 0)
      return { title: `${name} works again`, detail: 'The events that were failing have been delivered.' };
    return {
      title: `${name} has no more events being retried`,
      detail: `At least ${counted(givenUp, 'event was', 'events were')} given up; GET /api/v1/deliveries?status=failed lists them.`,
    };
  }
}
