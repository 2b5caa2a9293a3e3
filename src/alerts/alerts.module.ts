import { type DynamicModule, Module } from '@nestjs/common';
import type { Settings } from '../platform/config/settings';
import { AlertsService } from './alert-list';
import { AlertSettings } from './alert-settings';
import { AlertRecorder } from './alert-store';
import { AlertsApi } from './alerts.api';
import { AlertChannels } from './channels';
import { AlertEvaluator } from './conditions';
import { DatabaseOutageAlerter } from './database-watch';
import { AlertSender } from './herald';
import { LoopAlerts } from './loops.alerts';
import { NoticeQueue } from './notices';
import { SharedOutageState } from './outage-board';
import { RedisAlerts } from './redis.alerts';
import { AlertRetention } from './upkeep';
import { WebhookAlerts } from './webhooks.alerts';

@Module({
  controllers: [AlertsApi],
  providers: [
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
