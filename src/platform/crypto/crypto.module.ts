import { Global, Module, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '../config/settings';
import { Database } from '../database/database';
import { Installation } from '../database/installation';
import { Loops } from '../loops/loops';
import { KeyReporter } from './key-reporter';
import { Keyring } from './keyring';
import { Secrets } from './secrets';

/** The encryption keys, and what encrypts and signs with them. A factory also injects what must be ready before it runs. */
@Global()
@Module({
  providers: [
    { provide: Keyring, inject: [Settings], useFactory: (settings: Settings) => Keyring.of(settings) },
    {
      provide: KeyReporter,
      inject: [Database, Keyring, Loops, Installation],
      useFactory: async (database: Database, keyring: Keyring, loops: Loops) => {
        const reporter = new KeyReporter(database, keyring, loops);
        await database.closeOnFailure(reporter.join());
        return reporter;
      },
    },
    {
      provide: Secrets,
      inject: [Database, Keyring, KeyReporter],
      useFactory: (database: Database, keyring: Keyring) => database.closeOnFailure(Secrets.load(database, keyring)),
    },
  ],
  exports: [Keyring, KeyReporter, Secrets],
})
export class CryptoModule implements OnApplicationShutdown {
  constructor(private readonly keyReporter: KeyReporter) {}

  onApplicationShutdown(): Promise<void> {
    return this.keyReporter.leave();
  }
}
