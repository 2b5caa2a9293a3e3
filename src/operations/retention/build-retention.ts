import { Injectable } from '@nestjs/common';
import { ArtifactStore } from '../../builds/artifacts/store/artifact-store';
import type { StoreUnavailable } from '../../builds/artifacts/store/store-backend';
import { tagsOf } from '../../builds/lifecycle/builds.repository';
import type { Build } from '../../builds/lifecycle/attempt.entity';
import type { PacedTransactions } from '../../platform/leadership/paced-transactions';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { Log } from '../../platform/logging/log';
import { MB, portions } from '../../platform/util/sizes';
import type { Transaction } from '../../platform/database/transaction';

const BUILDS_AT_ONCE = 100;
const BYTES_AT_ONCE = 4 * MB;
/** At most 16 MB. */
const CHUNKS_AT_ONCE = 64;

type OldBuild = Pick<Build, 'id' | 'tenant' | 'metadata' | 'size'> & { finishedAt: Date };

/** Deletes builds that ended long ago, or only their logs. Neither goes before reports have counted the build, or if it is kept for ever. */
@Injectable()
export class BuildRetention {
  constructor(
    private readonly database: Database,
    private readonly store: ArtifactStore,
    private readonly log: Log,
  ) {}

  async removeLogs(batches: PacedTransactions, before: Date): Promise<number> {
    let removed = 0;
    for await (const builds of this.endedBefore(before, false)) {
      const ids = builds.map(({ id }) => id);
      await deleteLogs(batches, ids);
      await batches.run((tx) => tx.update('builds', { logRemoved: true }, 'id IN (?)', [ids]));
      removed += ids.length;
    }
    return removed;
  }

  async remove(batches: PacedTransactions, before: Date): Promise<number> {
    let removed = 0;
    const store: { away?: StoreUnavailable } = {};
    for (const logRemoved of [true, false]) {
      for await (const builds of this.endedBefore(before, logRemoved)) {
        const done = await this.withoutArtifacts(await this.notInUse(builds), store);
        if (done.length === 0) continue;
        await deleteLogs(
          batches,
          done.map(({ id }) => id),
        );
        for (const some of portions(done, BYTES_AT_ONCE, ({ size }) => size))
          await batches.run((tx) => deleteRows(tx, some));
        removed += done.length;
      }
    }
    if (store.away) this.log.warn('old builds with stored artifacts are kept for now', { cause: store.away.message });
    return removed;
  }

  /** Walks on past those that are kept. */
  private async *endedBefore(before: Date, logRemoved: boolean): AsyncGenerator<OldBuild[]> {
    for (let last = { finishedAt: new Date(0), id: 0 }; ;) {
      const builds = await this.database.rows<OldBuild>(
        `SELECT id, tenant, metadata, size, finishedAt FROM builds FORCE INDEX (ageing)
         WHERE counted = TRUE AND logRemoved = ? AND finishedAt >= ? AND finishedAt < ? AND (finishedAt > ? OR id > ?)
           AND NOT keepForever
         ORDER BY finishedAt, id LIMIT ${BUILDS_AT_ONCE}`,
        [logRemoved, last.finishedAt, before, last.finishedAt, last.id],
      );
      if (builds.length === 0) return;
      last = builds.at(-1) as OldBuild;
      yield builds;
    }
  }

  private async notInUse(builds: OldBuild[]): Promise<OldBuild[]> {
    const ids = builds.map(({ id }) => id);
    const inUse = await this.database.rows<{ buildId: number }>(
      `SELECT buildId FROM deliveries FORCE INDEX (by_build) WHERE buildId IN (?) AND status = 'pending'
       UNION SELECT a.buildId FROM attempts a FORCE INDEX (by_build) LEFT JOIN artifact_copies c ON c.attemptId = a.id
         WHERE a.buildId IN (?) AND (NOT a.counted OR c.status = 'pending')`,
      [ids, ids],
    );
    return builds.filter(({ id }) => !inUse.some(({ buildId }) => buildId === id));
  }

  /** Empties the store of them first: without their rows nothing would find the files again. */
  private async withoutArtifacts(builds: OldBuild[], store: { away?: StoreUnavailable }): Promise<OldBuild[]> {
    if (builds.length === 0) return [];
    const files = await this.database.rows<{ attemptId: number; buildId: number; number: number; path: string }>(
      `SELECT f.attemptId, a.buildId, a.number, f.path
       FROM attempts a STRAIGHT_JOIN artifact_files f ON f.attemptId = a.id WHERE a.buildId IN (?)`,
      [builds.map(({ id }) => id)],
    );
    const kept = new Set<number>();
    for (const ofAttempt of groupBy(files, ({ attemptId }) => attemptId).values()) {
      const owner = ofAttempt[0] as (typeof files)[number];
      const paths = ofAttempt.map(({ path }) => path);
      if (!store.away) await this.store.remove(owner, paths).catch((error: StoreUnavailable) => (store.away = error));
      if (store.away) kept.add(owner.buildId);
    }
    return builds.filter(({ id }) => !kept.has(id));
  }
}

async function deleteLogs(batches: PacedTransactions, ids: number[]): Promise<void> {
  await batches.deleteAll('log_chunks WHERE buildId IN (?) ORDER BY buildId, stop', [ids], CHUNKS_AT_ONCE);
  await batches.run((tx) => tx.execute('DELETE FROM logs WHERE buildId IN (?)', [ids]));
}

async function deleteRows(tx: Transaction, builds: OldBuild[]): Promise<void> {
  const ids = builds.map(({ id }) => id);
  for (const table of ['artifact_files', 'artifact_copies', 'artifact_lists'])
    await tx.execute(`DELETE t FROM attempts a STRAIGHT_JOIN ${table} t ON t.attemptId = a.id WHERE a.buildId IN (?)`, [
      ids,
    ]);
  for (const table of ['deliveries', 'event_bodies', 'input_secrets', 'keep_checks', 'attempts'])
    await tx.execute(`DELETE FROM ${table} WHERE buildId IN (?)`, [ids]);
  for (const build of builds) {
    const tags = tagsOf(build);
    if (tags.length > 0) await tx.execute('DELETE FROM build_tags WHERE tag IN (?) AND buildId = ?', [tags, build.id]);
  }
  await tx.execute('DELETE FROM builds WHERE id IN (?)', [ids]);
}
