import { type DynamicModule, Module } from '@nestjs/common';
import type { Settings } from '../platform/config/settings';
import { AlertList } from './alert-list';
import { AlertSettings } from './alert-settings';
import { AlertStore } from './alert-store';
import { AlertsApi } from './alerts.api';
import { Channels } from './channels';
import { Conditions } from './conditions';
import { DatabaseWatch } from './database-watch';
import { Herald } from './herald';
import { LoopAlerts } from './loops.alerts';
import { Notices } from './notices';
import { OutageBoard } from './outage-board';
import { RedisAlerts } from './redis.alerts';
import { Upkeep } from './upkeep';
import { WebhookAlerts } from './webhooks.alerts';

@Module({
  controllers: [AlertsApi],
  providers: [
    AlertList,
    AlertStore,
    Channels,
    Conditions,
    DatabaseWatch,
    Herald,
    LoopAlerts,
    Notices,
    OutageBoard,
    RedisAlerts,
    Upkeep,
    WebhookAlerts,
  ],
  exports: [AlertStore, Conditions],
})
export class AlertsModule {
  /** Checks the settings at once, before any connection is opened. */
  static with(settings: Settings): DynamicModule {
    const providers = [{ provide: AlertSettings, useValue: new AlertSettings(settings.environment) }];
    return { module: AlertsModule, global: true, providers, exports: providers };
  }
}
