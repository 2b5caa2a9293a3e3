import { Injectable } from '@nestjs/common';
import { type AlertFinding, ALERT_LOOK_BACK_MS, type AlertText } from '../../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../../callbacks/alerts/alert-evaluator';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import { oneLine, quoted } from '../../../platform/text/words';
import type { ArtifactTransfer } from '../records/artifact-transfer.entity';

/** By default, about half a minute of failures. */
const TRIES_BEFORE_ALERT = 6;

/** The store is full or keeps failing, while there is still time to mend it; and a build's artifacts are given up. */
@Injectable()
export class TransferAlerts {
  /** Looks for copies that have failed. Set by `watch`. */
  nudge?: () => void;

  constructor(
    private readonly alertEvaluator: AlertEvaluator,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Safe to repeat. An installation that copies nothing never calls it, and so looks for nothing. */
  watch(): void {
    if (this.nudge) return;
    this.nudge = this.alertEvaluator.register({
      kind: 'artifacts.not_copied',
      everyMs: 10_000,
      find: () => this.givenUp(),
    });
    this.alertEvaluator.register({
      kind: 'artifacts.store_full',
      everyMs: 2000,
      find: () => this.storeFull(),
      allClear: () => ({ title: 'The artifact store has room again', detail: 'No artifacts wait for space.' }),
    });
    this.alertEvaluator.register({
      kind: 'artifacts.store_away',
      everyMs: 2000,
      find: (open) => this.storeAway(open.size > 0),
      allClear: () => ({
        title: 'No artifacts wait for the store any more',
        detail: 'They are being copied, but for those of which an artifacts.not_copied alert tells.',
      }),
    });
  }

  private async storeFull(): Promise<AlertFinding[]> {
    const waiting = await this.database.rows<Pick<ArtifactTransfer, 'buildId'>>(
      "SELECT buildId FROM artifact_copies WHERE status = 'pending' AND blame = 'space' LIMIT 1",
    );
    return waiting.map(({ buildId }) => ({
      subject: 'store',
      name: 'The artifact store',
      describe: () => ({
        title: 'The artifact store is short of space',
        detail: `Copying has stopped before it fills the disk, as for build ${buildId}. Builds run as usual, and their artifacts are kept on the controllers meanwhile.`,
        action:
          'Enlarge the disk, or give jobs a rule that discards old artifacts. JSCHED_ARTIFACT_RESERVE_BYTES is what stays free. Copying goes on by itself.',
      }),
    }));
  }

  private async storeAway(told: boolean): Promise<AlertFinding[]> {
    const waiting = await this.database.rows<Pick<ArtifactTransfer, 'reason'>>(
      "SELECT reason FROM artifact_copies WHERE status = 'pending' AND blame = 'store' AND tries >= ? LIMIT 1",
      [told ? 1 : TRIES_BEFORE_ALERT],
    );
    return waiting.map(({ reason }) => ({
      subject: 'store',
      name: 'The artifact store',
      describe: () => ({
        title: 'The artifact store is failing',
        detail: `${oneLine(reason ?? '')} Builds run as usual, but their artifacts are on the controllers alone. Each copy is retried for JSCHED_ARTIFACT_GIVE_UP_MS.`,
        action: 'Check the store, its free space and the JSCHED_ARTIFACT_ settings. Copying goes on by itself.',
      }),
    }));
  }

  private async givenUp(): Promise<AlertFinding[]> {
    const failed = await this.database.rows<Pick<ArtifactTransfer, 'attemptId' | 'buildId' | 'round' | 'reason'>>(
      "SELECT attemptId, buildId, round, reason FROM artifact_copies FORCE INDEX (by_ending) WHERE status = 'failed' AND finishedAt > ?",
      [this.clock.in(-ALERT_LOOK_BACK_MS)],
    );
    return failed.map(({ attemptId, buildId, round, reason }) => ({
      subject: `${attemptId}-${round}`,
      name: `Build ${buildId}`,
      describe: () => this.describe(attemptId, buildId, reason),
    }));
  }

  private async describe(attemptId: number, buildId: number, reason: string | null): Promise<AlertText> {
    const [build] = await this.database.rows<{ job: string; number: number; tenant: string }>(
      'SELECT a.job, b.number, b.tenant FROM attempts a JOIN builds b ON b.id = a.buildId WHERE a.id = ?',
      [attemptId],
    );
    return {
      title: `Artifacts of build ${buildId}${build ? ` (${quoted(build.job)} #${build.number})` : ''} are not copied`,
      detail: oneLine(reason ?? '', 600) + (build ? ` It belongs to the tenant ${quoted(build.tenant)}.` : ''),
      action:
        'GET /api/v1/builds/{id}/artifacts shows which. If the controller still has them, mend the cause and POST /api/v1/builds/{id}/artifacts/copy.',
    };
  }
}
