import { type DynamicModule, Module, type OnApplicationShutdown } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { Background } from './background';
import { Clock } from './clock';
import { Database, type EntityClass } from './database';
import { FailingLoops } from './failing-loops';
import { Installation } from './installation';
import { KeyReporter } from './key-holder';
import { Keyring } from './keyring';
import { Leadership } from './leadership';
import { Log } from './log';
import { Loops } from './loops';
import { NameLookup } from './name-lookup';
import { RedisConnection } from './redis';
import { Secrets } from './secrets';
import { Settings } from './settings';
import { Standby } from './standby';

/** Nest shuts nothing down when a provider can't be made. */
const orClose = <T>(database: Database, making: Promise<T>) =>
  making.catch((error: unknown) => database.close().then(() => Promise.reject(error)));

@Module({})
export class PlatformModule implements OnApplicationShutdown {
  constructor(
    private readonly database: Database,
    private readonly holder: KeyReporter,
  ) {}

  static with(settings: Settings, log: Log, entities: EntityClass[]): DynamicModule {
    const keyring = Keyring.of(settings);
    const providers = [
      { provide: Keyring, useValue: keyring },
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      {
        provide: Database,
        inject: [Clock],
        useFactory: async (clock: Clock) => {
          const database = new Database(settings, clock, log, entities);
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
