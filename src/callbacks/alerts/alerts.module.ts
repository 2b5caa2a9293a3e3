import { type DynamicModule, Module } from '@nestjs/common';
import type { Settings } from '../../platform/config/settings';
import { AlertChannels } from './alert-channels';
import { AlertEvaluator } from './alert-evaluator';
import { AlertRecorder } from './alert-recorder';
import { AlertRetention } from './alert-retention';
import { AlertSender } from './alert-sender';
import { AlertSettings } from './alert-settings';
import { AlertsApi } from './alerts.api';
import { AlertsRepository } from './alerts.repository';
import { AlertsService } from './alerts.service';
import { DatabaseOutageAlerter } from './database-outage-alerter';
import { FailingDeliveriesQueries } from './failing-deliveries.queries';
import { LoopAlerts } from './loops.alerts';
import { NoticeQueue } from './notice-queue';
import { NoticesRepository } from './notices.repository';
import { RedisAlerts } from './redis.alerts';
import { SharedOutageState } from './shared-outage-state';
import { WebhookAlerts } from './webhooks.alerts';

/** Tells administrators what is wrong. Other modules register their conditions with `AlertEvaluator`. */
@Module({
  controllers: [AlertsApi],
  providers: [
    AlertsRepository,
    NoticesRepository,
    FailingDeliveriesQueries,
    AlertsService,
    AlertRecorder,
    AlertChannels,
    AlertEvaluator,
    DatabaseOutageAlerter,
    AlertSender,
    LoopAlerts,
    NoticeQueue,
    SharedOutageState,
    RedisAlerts,
    AlertRetention,
    WebhookAlerts,
  ],
  exports: [AlertRecorder, AlertEvaluator],
})
export class AlertsModule {
  /** Checks the settings at once, before any connection is opened. */
  static with(settings: Settings): DynamicModule {
    const providers = [{ provide: AlertSettings, useValue: new AlertSettings(settings.environment) }];
    return { module: AlertsModule, global: true, providers, exports: providers };
  }
}
