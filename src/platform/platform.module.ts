import { type DynamicModule, Module } from '@nestjs/common';
import { ConfigModule } from './config/config.module';
import type { Settings } from './config/settings';
import { CryptoModule } from './crypto/crypto.module';
import { DatabaseModule } from './database/database.module';
import { LeadershipModule } from './leadership/leadership.module';
import type { Log } from './logging/log';
import { LoopsModule } from './loops/loops.module';
import { NetworkModule } from './network/network.module';
import { RedisModule } from './redis/redis.module';

/** The global modules that every other one stands on. Nest shuts them down last, in the reverse of this order. */
@Module({})
export class PlatformModule {
  static with(settings: Settings, log: Log): DynamicModule {
    const imports = [
      ConfigModule.with(settings, log),
      DatabaseModule,
      CryptoModule,
      RedisModule,
      LeadershipModule,
      LoopsModule,
      NetworkModule,
    ];
    return { module: PlatformModule, imports };
  }
}
