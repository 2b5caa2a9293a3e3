import { Injectable } from '@nestjs/common';
import { ArtifactTransfersRepository } from '../../builds/artifacts/records/artifact-transfers.repository';
import { ArtifactStore } from '../../builds/artifacts/store/artifact-store';
import type { StoreUnavailable } from '../../builds/artifacts/store/store-backend';
import { UploadsRepository } from '../../builds/files/uploads.repository';
import { BuildRecordsRepository } from '../../builds/history/build-records.repository';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { LogsRepository } from '../../builds/logs/logs.repository';
import { DeliveriesRepository } from '../../callbacks/webhooks/deliveries.repository';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import type { PacedTransactions } from '../../platform/leadership/paced-transactions';
import { Log } from '../../platform/logging/log';
import { groupBy } from '../../platform/util/group-by';
import { MB, portions } from '../../platform/util/sizes';
import { type FileOfBuild, type OldBuild, RetentionQueries } from './retention.queries';

const BUILDS_AT_ONCE = 100;
const BYTES_AT_ONCE = 4 * MB;
/** This many chunks of logs are 16 MB at most. */
const CHUNKS_AT_ONCE = 64;

/** Once the artifact store has failed, the run doesn't ask it again. */
interface StoreStatus {
  error?: StoreUnavailable;
}

const idsOf = (builds: OldBuild[]) => builds.map(({ id }) => id);

/** Deletes builds that ended long ago, or only their logs. Neither goes before reports have counted the build, or if it is kept for ever. */
@Injectable()
export class BuildRetention {
  constructor(
    private readonly queries: RetentionQueries,
    private readonly builds: BuildsRepository,
    private readonly logs: LogsRepository,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly records: BuildRecordsRepository,
    private readonly uploads: UploadsRepository,
    private readonly clock: Clock,
    private readonly store: ArtifactStore,
    private readonly log: Log,
  ) {}

  async removeLogs(transactions: PacedTransactions, before: Date): Promise<number> {
    let removed = 0;
    for await (const builds of this.endedBefore(before, false)) {
      const ids = idsOf(builds);
      await this.deleteLogs(transactions, ids);
      await transactions.run((tx) => this.builds.markLogsRemoved(tx, ids));
      removed += ids.length;
    }
    return removed;
  }

  async remove(transactions: PacedTransactions, before: Date): Promise<number> {
    let removed = 0;
    const store: StoreStatus = {};
    for (const logRemoved of [true, false]) {
      for await (const builds of this.endedBefore(before, logRemoved)) {
        const deletable = await this.removeArtifacts(await this.notInUse(builds), store);
        if (deletable.length === 0) continue;
        await this.deleteLogs(transactions, idsOf(deletable));
        for (const some of portions(deletable, BYTES_AT_ONCE, ({ size }) => size))
          await transactions.run((tx) => this.deleteRows(tx, some));
        removed += deletable.length;
      }
    }
    if (store.error) this.log.warn('old builds with stored artifacts are kept for now', { cause: store.error.message });
    return removed;
  }

  /** Pages by a cursor, so that builds which have to stay don't block the later ones. */
  private async *endedBefore(before: Date, logRemoved: boolean): AsyncGenerator<OldBuild[]> {
    for (let last = { finishedAt: new Date(0), id: 0 }; ;) {
      const builds = await this.queries.buildsEndedBefore(before, logRemoved, last, BUILDS_AT_ONCE);
      if (builds.length === 0) return;
      last = builds.at(-1) as OldBuild;
      yield builds;
    }
  }

  private async notInUse(builds: OldBuild[]): Promise<OldBuild[]> {
    const inUse = await this.queries.inUseAmong(idsOf(builds));
    return builds.filter(({ id }) => !inUse.has(id));
  }

  /** Removes the builds' files from the store, and returns the builds that have none left. Without its rows, a file is never found again. */
  private async removeArtifacts(builds: OldBuild[], store: StoreStatus): Promise<OldBuild[]> {
    if (builds.length === 0) return [];
    const files = await this.queries.storedFilesOf(idsOf(builds));
    const kept = new Set<number>();
    for (const ofAttempt of groupBy(files, ({ attemptId }) => attemptId).values()) {
      const owner = ofAttempt[0] as FileOfBuild;
      const paths = ofAttempt.map(({ path }) => path);
      if (!store.error) await this.store.remove(owner, paths).catch((error: StoreUnavailable) => (store.error = error));
      if (store.error) kept.add(owner.buildId);
    }
    return builds.filter(({ id }) => !kept.has(id));
  }

  private async deleteLogs(transactions: PacedTransactions, ids: number[]): Promise<void> {
    await transactions.deleteInBatches((tx, limit) => this.logs.deleteSomeChunks(tx, ids, limit), CHUNKS_AT_ONCE);
    await transactions.run((tx) => this.logs.deleteLogs(tx, ids));
  }

  private async deleteRows(tx: Transaction, builds: OldBuild[]): Promise<void> {
    await this.transfers.deleteOfBuilds(tx, idsOf(builds));
    await this.deliveries.deleteOfBuilds(tx, idsOf(builds));
    await this.records.deleteOfBuilds(tx, idsOf(builds));
    await this.uploads.deleteUsesOf(tx, idsOf(builds), this.clock.now());
    await this.builds.deleteWithAttempts(tx, builds);
  }
}
