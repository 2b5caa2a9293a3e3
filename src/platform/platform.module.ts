import { type DynamicModule, Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { ConfigModule } from './config/config.module';
import type { Settings } from './config/settings';
import { CryptoModule } from './crypto/crypto.module';
import { DatabaseModule } from './database/database.module';
import { LeadershipModule } from './leadership/leadership.module';
import type { Log } from './logging/log';
import { LoopsModule } from './loops/loops.module';
import { NetworkModule } from './network/network.module';
import { RedisModule } from './redis/redis.module';

/** The global modules that every other one stands on. Nest starts them in this order, and shuts them down in reverse. */
@Module({})
export class PlatformModule {
  static with(settings: Settings, log: Log): DynamicModule {
    const imports = [
      ConfigModule.with(settings, log),
      DatabaseModule,
      CryptoModule,
      RedisModule,
      LeadershipModule,
      ScheduleModule.forRoot(),
      LoopsModule,
      NetworkModule,
    ];
    return { module: PlatformModule, imports };
  }
}
