import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../../platform/database/clock';
import { Standby } from '../../../platform/leadership/standby';
import { type StoreBackend, WrongStore } from './store-backend';
import { StoreRecordRepository } from './store-record.repository';

/**
 * Tells the installation's store from any other, such as an empty mount point, by a file whose name the database has.
 */
@Injectable()
export class StoreMarker {
  /** The last check found a store without the marker file. */
  wasMissing = false;
  private renewAt = 0;

  constructor(
    private readonly records: StoreRecordRepository,
    private readonly standby: Standby,
  ) {}

  /**
   * Throws `WrongStore` unless the store has the marker file. The first store that any instance sees becomes the
   * installation's.
   */
  async verify(store: StoreBackend): Promise<void> {
    const record = await this.records.read();
    if (!record && this.standby.active) return;
    if (!record) {
      await this.records.insertIfMissing(await this.write(store));
      return this.verify(store);
    }
    const found = await store.get(record.markerFile);
    this.wasMissing = !found;
    if (!found) throw new WrongStore("This instance doesn't see the installation's artifact store.");
    found.body.resume();
    // The file is written again twice a day, as a bucket's rule that expires old files would delete it too.
    if (!this.standby.active && performance.now() >= this.renewAt) await this.write(store, record.markerFile);
  }

  /** Makes this store the installation's, in place of any other. */
  async accept(store: StoreBackend): Promise<void> {
    await this.records.replace(await this.write(store));
    this.wasMissing = false;
  }

  private async write(store: StoreBackend, name = `jsched-store-${randomBytes(8).toString('hex')}`): Promise<string> {
    await store.put(name, Readable.from([], { objectMode: false }), { size: 0, maxBytes: 0 });
    this.renewAt = performance.now() + DAY_MS / 2;
    return name;
  }
}
