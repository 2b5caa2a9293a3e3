import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ALERT_LOOK_BACK_MS, type AlertFinding, type AlertText } from '../../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../../events/event-center';
import { Clock } from '../../../platform/database/clock';
import { oneLine, quoted } from '../../../platform/text/words';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { ArtifactStore } from '../store/artifact-store';
import { TransferQueries } from './transfer.queries';

/** By default, about half a minute of failures. */
const TRIES_BEFORE_ALERT = 6;

/**
 * Raises alerts when the store is full or keeps failing, while there is time to mend it, and when a transfer is given
 * up.
 */
@Injectable()
export class TransferAlerts implements OnApplicationBootstrap {
  private started = false;

  constructor(
    private readonly alertEvaluator: AlertEvaluator,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly queries: TransferQueries,
    private readonly store: ArtifactStore,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    if (this.store.configured) this.start();
  }

  /** Safe to repeat. An installation that transfers nothing never calls it, and so looks for nothing. */
  start(): void {
    if (this.started) return;
    this.started = true;
    const wake = this.alertEvaluator.register({
      kind: 'artifacts.not_copied',
      everyMs: 10_000,
      find: () => this.givenUp(),
    });
    this.events.on('artifacts.transferEnded', ({ status }) => status === 'failed' && wake());
    this.alertEvaluator.register({
      kind: 'artifacts.store_full',
      everyMs: 2000,
      find: () => this.storeFull(),
      allClear: () => ({ title: 'The artifact store has room again', detail: 'No artifacts wait for space.' }),
    });
    this.alertEvaluator.register({
      kind: 'artifacts.store_away',
      everyMs: 2000,
      find: (open) => this.storeFailing(open.size > 0),
      allClear: () => ({
        title: 'No artifacts wait for the store any more',
        detail: 'They are being copied, but for those of which an artifacts.not_copied alert tells.',
      }),
    });
  }

  private async storeFull(): Promise<AlertFinding[]> {
    const waiting = await this.transfers.findPendingBlamedOn('space');
    return (waiting ? [waiting] : []).map(({ buildId }) => ({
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

  private async storeFailing(isOpen: boolean): Promise<AlertFinding[]> {
    const waiting = await this.transfers.findPendingBlamedOn('store', isOpen ? 1 : TRIES_BEFORE_ALERT);
    return (waiting ? [waiting] : []).map(({ reason }) => ({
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
    const failed = await this.transfers.failedSince(this.clock.in(-ALERT_LOOK_BACK_MS));
    return failed.map(({ attemptId, buildId, round, reason }) => ({
      subject: `${attemptId}-${round}`,
      name: `Build ${buildId}`,
      describe: () => this.describe(attemptId, buildId, reason),
    }));
  }

  private async describe(attemptId: number, buildId: number, reason: string | null): Promise<AlertText> {
    const build = await this.queries.buildOfAttempt(attemptId);
    return {
      title: `Artifacts of build ${buildId}${build ? ` (${quoted(build.job)} #${build.number})` : ''} are not copied`,
      detail: oneLine(reason ?? '', 600) + (build ? ` It belongs to the tenant ${quoted(build.tenant)}.` : ''),
      action:
        'GET /api/v1/builds/{id}/artifacts shows which. If the controller still has them, mend the cause and POST /api/v1/builds/{id}/artifacts/copy.',
    };
  }
}
