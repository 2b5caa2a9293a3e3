import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { counted, durationText, oneLine, quoted } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import { CALLBACK_URL_WEBHOOK_ID } from '../webhooks/webhook.entity';
import type { AlertFinding, AllClearText, OpenAlert } from './alert-condition';
import { AlertEvaluator } from './alert-evaluator';
import { AlertSettings } from './alert-settings';
import { FailingDeliveriesQueries, type FailingDelivery } from './failing-deliveries.queries';

const subjectOf = ({ webhookId, origin }: FailingDelivery) =>
  webhookId === CALLBACK_URL_WEBHOOK_ID ? `${webhookId} ${origin}` : `${webhookId}`;

/** Alerts on a tenant's webhook, or on a host of callback URLs, whose oldest delivery keeps failing. */
@Injectable()
export class WebhookAlerts {
  constructor(
    alerts: AlertEvaluator,
    private readonly queries: FailingDeliveriesQueries,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    alerts.register({
      kind: 'webhook.failing',
      everyMs: 2000,
      find: (open) => this.find(open),
      allClear: (alert) => this.allClear(alert),
    });
  }

  private async find(open: ReadonlySet<string>): Promise<AlertFinding[]> {
    const failing = await this.queries.oldestFailing();
    return [...groupBy(failing, subjectOf)].flatMap(([subject, [oldest]]) => {
      const graceMs = open.has(subject) ? 0 : this.settings.env.JSCHED_ALERT_WEBHOOK_AFTER_MS;
      return oldest && this.clock.msSince(oldest.createdAt) >= graceMs ? [this.findingOf(subject, oldest)] : [];
    });
  }

  private findingOf(
    subject: string,
    { webhook, url, tenant, buildId, lastError, createdAt }: FailingDelivery,
  ): AlertFinding {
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
    const failed = await this.queries.latestGivenUp(Number(webhookId));
    const givenUp = failed.filter((delivery) => !origin || delivery.origin === origin).length;
    if (givenUp === 0)
      return { title: `${name} works again`, detail: 'The events that were failing have been delivered.' };
    return {
      title: `${name} has no more events being retried`,
      detail: `At least ${counted(givenUp, 'event was', 'events were')} given up; GET /api/v1/deliveries?status=failed lists them.`,
    };
  }
}
