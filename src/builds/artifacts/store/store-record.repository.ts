import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import { StoreRecord } from './store-record.entity';

/** Undefined until an instance has had a store. It needs no entity, so the doctor can use it on its own connection. */
export const readStoreRecord = async (sql: Sql): Promise<StoreRecord | undefined> =>
  (await sql.rows<StoreRecord>('SELECT * FROM artifact_store'))[0];

/** The table `artifact_store`. */
@Injectable()
export class StoreRecordRepository {
  constructor(private readonly database: Database) {}

  read(): Promise<StoreRecord | undefined> {
    return readStoreRecord(this.database);
  }

  async insertIfMissing(markerFile: string): Promise<void> {
    await this.database.execute('INSERT IGNORE INTO artifact_store (singleton, markerFile) VALUES (1, ?)', [
      markerFile,
    ]);
  }

  async replace(markerFile: string): Promise<void> {
    const record = { singleton: 1, markerFile, mismatch: null, mismatchAt: null };
    await this.database.manager.upsert(StoreRecord, record, ['singleton']);
  }

  async setMismatch(mismatch: string, mismatchAt: Date): Promise<void> {
    await this.database.manager.update(StoreRecord, { singleton: 1 }, { mismatch, mismatchAt });
  }
}
