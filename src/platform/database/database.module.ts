import { Global, Module, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '../config/settings';
import { Keyring } from '../crypto/keyring';
import { Log } from '../logging/log';
import { Clock } from './clock';
import { Database } from './database';
import { Installation } from './installation';

/** The open and migrated database, its clock, and the installation that it holds. */
@Global()
@Module({
  providers: [
    Clock,
    {
      provide: Database,
      inject: [Settings, Clock, Log],
      useFactory: async (settings: Settings, clock: Clock, log: Log) => {
        const database = new Database(settings, clock, log);
        await database.open();
        return database;
      },
    },
    {
      provide: Installation,
      inject: [Database, Keyring],
      useFactory: (database: Database, { keyId }: Keyring) =>
        database.closeOnFailure(Installation.load(database, keyId)),
    },
  ],
  exports: [Clock, Database, Installation],
})
export class DatabaseModule implements OnApplicationShutdown {
  constructor(private readonly database: Database) {}

  onApplicationShutdown(): Promise<void> {
    return this.database.close();
  }
}
