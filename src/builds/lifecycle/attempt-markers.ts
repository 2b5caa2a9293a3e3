import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { markerPrefix } from '../../jenkins/syntax/marker';
import { Database } from '../../platform/database/database';
import { Installation } from '../../platform/database/installation';
import { Secrets } from '../../platform/crypto/secrets';
import { nextIdOf } from '../../platform/database/sql';
import type { Attempt } from './attempt.entity';

const MARKER = /^(jsched-\w+-(\d{1,15})-(\d{1,9})-[\da-f]{8})([\da-f]{12})?$/;

type Stored = Pick<Attempt, 'sentAt' | 'executionNumber'> & { openAtRestore: number };

/** Makes the attempts' markers, and tells what the database knows of one that a controller shows. */
@Injectable()
export class AttemptMarkers {
  constructor(
    private readonly database: Database,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
  ) {}

  /** The random part keeps markers apart even after the database was restored from a backup. */
  create(buildId: number, attempt: number): string {
    const plain = `${markerPrefix(this.installation.id)}${buildId}-${attempt}-${randomBytes(4).toString('hex')}`;
    return plain + this.signatureOf(plain, this.database.identity.era);
  }

  /**
   * Whether work with this marker, which belongs to no open attempt, is known to be unwanted. An attempt that was open at a
   * restore may have been closed only because of what the database forgot, so of that only a second execution is.
   * `number` is null for a queue item.
   */
  async isStale(marker: string, number: number | null): Promise<boolean> {
    const attempt = await this.attemptOf(marker);
    if (!attempt?.sentAt) return false;
    return !Number(attempt.openAtRestore) || (attempt.executionNumber !== null && attempt.executionNumber !== number);
  }

  /**
   * Whether it is of an attempt that this database never had, as opposed to one that it has deleted. `signed` proves that
   * the attempt was made in `era`, and so by a database of which this is an earlier state. `plain` has no signature.
   */
  async checkUnknown(marker: string, era: number): Promise<'signed' | 'plain' | null> {
    const [, plain = '', buildId, , signature] = MARKER.exec(marker) ?? [];
    if (!plain.startsWith(markerPrefix(this.installation.id))) return null;
    if ((signature && signature !== this.signatureOf(plain, era)) || (await this.attemptOf(marker))) return null;
    const [build] = await this.database.rows('SELECT id FROM builds WHERE id = ?', [Number(buildId)]);
    if (!build && Number(buildId) < (await nextIdOf(this.database, 'builds'))) return null;
    return signature ? 'signed' : 'plain';
  }

  private async attemptOf(marker: string): Promise<Stored | undefined> {
    const [, , buildId = 0, number = 0] = MARKER.exec(marker) ?? [];
    const [attempt] = await this.database.rows<Stored>(
      `SELECT sentAt, executionNumber, EXISTS (
         SELECT 1 FROM restores r WHERE r.noticedAt >= a.createdAt AND r.noticedAt <= COALESCE(a.finishedAt, r.noticedAt)
       ) AS openAtRestore
       FROM attempts a WHERE buildId = ? AND number = ? AND marker = ?`,
      [Number(buildId), Number(number), marker],
    );
    return attempt;
  }

  private signatureOf(plain: string, era: number): string {
    return this.secrets.sign(`marker ${plain} of era ${era}`).slice(0, 12);
  }
}
