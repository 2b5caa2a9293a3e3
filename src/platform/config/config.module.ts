import { type DynamicModule, Module } from '@nestjs/common';
import { Log } from '../logging/log';
import { Settings } from './settings';

/** Provides the settings and the log, which are made before Nest starts so that a bad setting is reported plainly. */
@Module({})
export class ConfigModule {
  static with(settings: Settings, log: Log): DynamicModule {
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
    ];
    return { module: ConfigModule, global: true, providers, exports: providers };
  }
}
