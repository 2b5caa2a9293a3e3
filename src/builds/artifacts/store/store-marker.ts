import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import { Standby } from '../../../platform/leadership/standby';
import { type StoreBackend, WrongStore } from './store-backend';

export interface StoreRecord {
  markerFile: string;
  mismatch: string | null;
  mismatchAt: Date | null;
}

/** Undefined until an instance has had a store. */
export const readStoreRecord = async (sql: Sql): Promise<StoreRecord | undefined> =>
  (await sql.rows<StoreRecord>('SELECT * FROM artifact_store'))[0];

/** Tells the installation's store from any other, such as an empty mount point, by a file whose name the database has. */
@Injectable()
export class StoreMarker {
  private renewAt = 0;

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly standby: Standby,
  ) {}

  read(): Promise<StoreRecord | undefined> {
    return readStoreRecord(this.database);
  }

  /** Throws `WrongStore`. The first store that any instance sees becomes the installation's. */
  async verify(store: StoreBackend): Promise<void> {
    const record = await this.read();
    if (!record && this.standby.active) return;
    if (!record) {
      const markerFile = await this.write(store);
      await this.database.execute('INSERT IGNORE INTO artifact_store (singleton, markerFile) VALUES (1, ?)', [
        markerFile,
      ]);
      return this.verify(store);
    }
    const found = await store.get(record.markerFile);
    if (!found) throw new WrongStore("This instance doesn't see the installation's artifact store.");
    found.body.resume();
    // A rule that expires old files would take this one too.
    if (!this.standby.active && performance.now() >= this.renewAt) await this.write(store, record.markerFile);
  }

  /** Makes this store the installation's, in place of any other. */
  async accept(store: StoreBackend): Promise<void> {
    await this.database.execute('REPLACE INTO artifact_store (singleton, markerFile) VALUES (1, ?)', [
      await this.write(store),
    ]);
  }

  async recordMismatch(mismatch: string): Promise<void> {
    await this.database.execute('UPDATE artifact_store SET mismatch = ?, mismatchAt = ?', [mismatch, this.clock.now()]);
  }

  private async write(store: StoreBackend, name = `jsched-store-${randomBytes(8).toString('hex')}`): Promise<string> {
    await store.put(name, Readable.from([], { objectMode: false }), { size: 0, mostBytes: 0 });
    this.renewAt = performance.now() + DAY_MS / 2;
    return name;
  }
}
