import { hostname } from 'node:os';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { AlertFinding } from '../../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../../callbacks/alerts/alert-evaluator';
import { Settings } from '../../../platform/config/settings';
import { Clock } from '../../../platform/database/clock';
import { Standby } from '../../../platform/leadership/standby';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { ArtifactStore } from './artifact-store';
import { WrongStore } from './store-backend';
import { StoreRecordRepository } from './store-record.repository';

const CHECK_MS = 10_000;

/**
 * Every instance checks that it sees the installation's store. The leader raises an alert about an instance that
 * doesn't.
 */
@Injectable()
export class StoreMismatchAlerts implements OnApplicationBootstrap {
  private readonly loop: Loop;

  constructor(
    alertEvaluator: AlertEvaluator,
    loops: Loops,
    private readonly store: ArtifactStore,
    private readonly records: StoreRecordRepository,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly standby: Standby,
  ) {
    const wakeAlert = alertEvaluator.register({
      kind: 'artifacts.wrong_store',
      everyMs: CHECK_MS / 2,
      find: () => this.find(),
      allClear: () => ({ title: 'Every instance sees the artifact store again', detail: 'Copying goes on.' }),
    });
    this.loop = loops.onEveryInstance({ name: 'checking the artifact store', everyMs: CHECK_MS }, async () => {
      const mismatch = await this.mismatch();
      if (!mismatch) return;
      const text = `The instance on ${hostname()}, port ${settings.env.PORT}, ${mismatch}.`;
      await records.setMismatch(text, clock.now());
      wakeAlert();
    });
  }

  onApplicationBootstrap(): void {
    void this.standby.ended.then(this.loop.wake);
  }

  private async mismatch(): Promise<string | undefined> {
    if (this.settings.refusesArtifactStore) return undefined;
    if (!this.store.configured) return (await this.records.read()) && 'has no artifact store';
    // A store that is unavailable has an alert of its own.
    const failure = await this.store.verify().catch((error: unknown) => error);
    const place = this.settings.env.JSCHED_ARTIFACT_DIR ?? 'its bucket';
    return failure instanceof WrongStore ? `finds another store in ${place}` : undefined;
  }

  private async find(): Promise<AlertFinding[]> {
    const record = await this.records.read();
    if (!record?.mismatchAt || this.clock.msSince(record.mismatchAt) > 3 * CHECK_MS) return [];
    const describe = () => ({
      title: "An instance doesn't see the artifact store",
      detail: `${record.mismatch} The store is the one that holds the file ${record.markerFile}. That instance serves, copies and deletes no stored artifact.`,
      action:
        'Give it the same store as the others. If the old store is gone for good, run "jsched fleet accept-store"; to do without one, set JSCHED_ARTIFACT_DIR=none.',
    });
    return [{ subject: 'store', name: 'The artifact store', describe }];
  }
}
