import { type DynamicModule, Module, type OnApplicationShutdown } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { Background } from './loops/background';
import { Clock } from './database/clock';
import { Database } from './database/database';
import { FailingLoops } from './loops/failing-loops';
import { Installation } from './database/installation';
import { KeyReporter } from './crypto/key-reporter';
import { Keyring } from './crypto/keyring';
import { Leadership } from './leadership/leadership';
import { Log } from './logging/log';
import { Loops } from './loops/loops';
import { NameLookup } from './network/name-lookup';
import { RedisConnection } from './redis/redis-connection';
import { Secrets } from './crypto/secrets';
import { Settings } from './config/settings';
import { Standby } from './leadership/standby';

/** Nest shuts nothing down when a provider can't be made. */
const orClose = <T>(database: Database, making: Promise<T>) =>
  making.catch((error: unknown) => database.close().then(() => Promise.reject(error)));

@Module({})
export class PlatformModule implements OnApplicationShutdown {
  constructor(
    private readonly database: Database,
    private readonly holder: KeyReporter,
  ) {}

  static with(settings: Settings, log: Log): DynamicModule {
    const keyring = Keyring.of(settings);
    const providers = [
      { provide: Keyring, useValue: keyring },
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      {
        provide: Database,
        inject: [Clock],
        useFactory: async (clock: Clock) => {
          const database = new Database(settings, clock, log);
          await database.open();
          return database;
        },
      },
      {
        provide: Installation,
        inject: [Database],
        useFactory: (database: Database) => orClose(database, Installation.load(database, keyring)),
      },
      {
        provide: KeyReporter,
        inject: [Database, Loops, Installation],
        useFactory: async (database: Database, loops: Loops) => {
          const holder = new KeyReporter(database, keyring, loops);
          await orClose(database, holder.join());
          return holder;
        },
      },
      {
        provide: Secrets,
        inject: [Database, KeyReporter],
        useFactory: (database: Database) => orClose(database, Secrets.load(database, keyring)),
      },
      Background,
      Clock,
      FailingLoops,
      Leadership,
      Loops,
      NameLookup,
      RedisConnection,
      Standby,
    ];
    return { module: PlatformModule, global: true, imports: [ScheduleModule.forRoot()], providers, exports: providers };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.holder.leave();
    await this.database.close();
  }
}
