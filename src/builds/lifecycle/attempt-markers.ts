import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { markerPrefix } from '../../jenkins/syntax/marker';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import { Installation } from '../../platform/database/installation';
import { BuildsQueries } from './builds.queries';
import { BuildsRepository } from './builds.repository';

/** The groups are the unsigned marker, the build's id, the attempt's number and the signature. Keys of locks may follow. */
const MARKER = /^(jsched-\w+-(\d{1,15})-(\d{1,9})-[\da-f]{8})([\da-f]{12})?(?:-[\da-f]{8})*$/;

/** Makes the attempts' markers, and tells what the database knows of a marker that is found on a controller. */
@Injectable()
export class AttemptMarkers {
  constructor(
    private readonly database: Database,
    private readonly builds: BuildsRepository,
    private readonly queries: BuildsQueries,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
  ) {}

  /** The random part keeps markers apart even after the database was restored from a backup. */
  create(buildId: number, attempt: number): string {
    const plain = `${markerPrefix(this.installation.id)}${buildId}-${attempt}-${randomBytes(4).toString('hex')}`;
    return plain + this.signatureOf(plain, this.database.identity.era);
  }

  /**
   * Whether work with this marker, which belongs to no open attempt, is known to be unwanted. An attempt that was open
   * at a restore may have been closed only because of what the database forgot, so for such an attempt only a second
   * execution is stale. `number` is null for a queue item.
   */
  async isStale(marker: string, number: number | null): Promise<boolean> {
    const attempt = await this.attemptOf(marker);
    if (!attempt?.sentAt) return false;
    return !Number(attempt.openAtRestore) || (attempt.executionNumber !== null && attempt.executionNumber !== number);
  }

  /**
   * Null unless the marker is of an attempt that this database never had, as opposed to one that it has deleted.
   * `signed` proves that
   * the attempt was made in `era`, and so by a database of which this is an earlier state. `plain` has no signature.
   */
  async checkUnknown(marker: string, era: number): Promise<'signed' | 'plain' | null> {
    const [, plain = '', buildId, , signature] = MARKER.exec(marker) ?? [];
    if (!plain.startsWith(markerPrefix(this.installation.id))) return null;
    if ((signature && signature !== this.signatureOf(plain, era)) || (await this.attemptOf(marker))) return null;
    if (await this.builds.wasDeleted(Number(buildId))) return null;
    return signature ? 'signed' : 'plain';
  }

  private attemptOf(marker: string) {
    const [, , buildId = 0, number = 0] = MARKER.exec(marker) ?? [];
    return this.queries.attemptWithMarker(Number(buildId), Number(number), marker);
  }

  private signatureOf(plain: string, era: number): string {
    return this.secrets.sign(`marker ${plain} of era ${era}`).slice(0, 12);
  }
}
