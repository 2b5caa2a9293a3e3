import { existsSync } from 'node:fs';
import type { AfterQueryEvent, EntitySubscriberInterface } from 'typeorm';
import type { Settings } from '../config/settings';
import { dataFolderOf } from '../embedded/data-folder';
import { databaseIn } from '../embedded/servers';
import { isFullAt } from '../util/free-space';
import type { Clock } from './clock';
import { isDiskFull } from './database-errors';

/**
 * Tells whether the database's disk is full. The server first refuses the writes that need room, and may then crash, after
 * which only those refusals tell why it is unavailable. The disk of the private database is looked at too.
 */
export class DiskFullDetector implements EntitySubscriberInterface {
  /** Null while nothing shows that it is full. */
  fullSince: Date | null = null;
  private refusedAt = -Infinity;
  private readonly folder?: string;

  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    const folder = dataFolderOf({ JSCHED_DATA_DIR: settings.environment['JSCHED_DATA_DIR'] });
    if (folder && settings.env.DATABASE_URL.socket && existsSync(databaseIn(folder))) this.folder = folder;
  }

  afterQuery({ error }: AfterQueryEvent): void {
    if (!isDiskFull(error)) return;
    this.refusedAt = performance.now();
    this.fullSince ??= this.clock.now();
  }

  /** Called at each heartbeat. Refused work is tried again within the give-up time, so if none is refused for that long, there is room. */
  async check(isUnavailable: boolean): Promise<void> {
    if (this.folder && (await isFullAt(this.folder))) this.fullSince ??= this.clock.now();
    else if (!isUnavailable && performance.now() - this.refusedAt > this.settings.env.JSCHED_GIVE_UP_AFTER_MS)
      this.fullSince = null;
  }
}
