import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Problem } from '../../gateway/http/problem';
import type { Job } from '../../jobs/job.entity';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { Database } from '../../platform/database/database';
import { nextIdOf, type Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { batched } from '../../platform/util/batched';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { Attempt } from './attempt.entity';
import { type SizedColumns, sizeOfBuild, SMALL_BUILD_BYTES } from './build-size';
import { BuildTag } from './build-tag.entity';
import { tagsOf } from './build-tags';
import { Build, BUILD_STATE_COLUMNS, type BuildState, type BuildWithJob } from './build.entity';
import { SELECT_BUILDS } from './builds.queries';
import { InputSecret } from './input-secret.entity';
import { HELD_LANE_PREFIX } from './lane-key';

/** The table's defaults for the columns that an insert leaves out. */
const DEFAULTS = {
  attempt: 0,
  sequence: 0,
  reason: null,
  stopReason: null,
  hot: false,
  startedAt: null,
  finishedAt: null,
  counted: false,
  logRemoved: false,
  keepForever: false,
};

const LOCK_BUILDS = `SELECT ${BUILD_STATE_COLUMNS.join(', ')} FROM builds FORCE INDEX (PRIMARY) WHERE id IN (?) FOR UPDATE`;

export type NewBuild = Omit<Build, 'id' | 'size' | keyof typeof DEFAULTS>;

export interface BuildToInsert {
  row: NewBuild;
  job: Job;
  version: JobVersion;
}

/** Enough to know how much reading the whole build would take. */
export type ListedBuild = Pick<Build, 'id' | 'size'>;
export type HeldBuild = Pick<Build, 'id' | 'tenant' | 'versionId' | 'priority' | 'requires' | 'groupKey'>;

type Request = Pick<Build, 'requestKey' | 'requestDigest'>;
type TaggedBuild = Pick<Build, 'id' | 'tenant' | 'metadata'>;

const tagRowsOf = (builds: TaggedBuild[]) =>
  builds.flatMap((build) => tagsOf(build).map((tag) => ({ tag, buildId: build.id })));

const selectWhole = (sql: Sql, where: string, values: unknown[]) =>
  sql.entities<Build, BuildWithJob>(Build, `${SELECT_BUILDS} WHERE ${where}`, values);

/**
 * The tables `builds` and `build_tags`. Only `BuildLifecycle` changes a build's status. What runs for every build is
 * written by hand, so that many builds can share a statement, and names its index, so that the plan holds for any
 * backlog.
 */
@Injectable()
export class BuildsRepository {
  private readonly smallReads = batched(async (ids: readonly number[]) => {
    const builds = await this.findSmall(ids);
    return ids.map((id) => builds.find((build) => build.id === id));
  });
  private readonly largeReads = new KeyedMutex();

  constructor(private readonly database: Database) {}

  /** Returns the builds as stored. Their ids rise in the order given. */
  async insert(tx: Transaction, builds: BuildToInsert[]): Promise<BuildWithJob[]> {
    if (builds.length === 0) return [];
    const sized = builds.map(({ row, job, version }) => ({ job, row: { ...row, size: sizeOfBuild(row, version) } }));
    const rows = sized.map(({ row }) => row);
    const firstId = await tx.insertMany(Build, rows);
    // A server need not give the rows of one statement ids that follow each other.
    const found =
      rows.length === 1
        ? []
        : await tx.rows<Pick<Build, 'id' | 'requestKey'>>(
            'SELECT id, requestKey FROM builds FORCE INDEX (by_request) WHERE requestKey IN (?)',
            [rows.map(({ requestKey }) => requestKey)],
          );
    const ids = new Map(found.map(({ id, requestKey }) => [requestKey, id]));
    const stored = sized.map(({ row, job }) => {
      const id = ids.get(row.requestKey) ?? firstId;
      return Object.assign({ id, job: job.name, jobDisabled: Number(job.disabled) }, DEFAULTS, row);
    });
    await tx.insertMany(BuildTag, tagRowsOf(stored));
    return stored;
  }

  /** For made-up history: builds that have ended, under the ids given, with their tags and attempts. */
  static async insertFinished(
    sql: Sql,
    builds: (Partial<Build> & TaggedBuild)[],
    attempts: Partial<Attempt>[],
  ): Promise<void> {
    await sql.insertMany(Attempt, attempts);
    await sql.insertMany(BuildTag, tagRowsOf(builds));
    await sql.insertMany(Build, builds);
  }

  async findByRequestKey(key: string): Promise<BuildWithJob | undefined> {
    return (await selectWhole(this.database, 'b.requestKey = ?', [key]))[0];
  }

  /**
   * The builds that earlier requests with these keys made, by key. Null stands for a build whose request had another
   * body. That build is not read, as it may be far larger.
   */
  async findByRequests(sql: Sql, requests: Request[]): Promise<Map<string, BuildWithJob | null>> {
    if (requests.length === 0) return new Map();
    const known = await sql.rows<Request & { id: number }>(
      'SELECT id, requestKey, requestDigest FROM builds FORCE INDEX (by_request) WHERE requestKey IN (?)',
      [requests.map(({ requestKey }) => requestKey)],
    );
    const textOf = ({ requestKey, requestDigest }: Request) => `${requestKey} ${requestDigest}`;
    const asked = new Set(requests.map(textOf));
    const same = known.filter((build) => asked.has(textOf(build)));
    const builds = new Map<string, BuildWithJob | null>(known.map(({ requestKey }) => [requestKey, null]));
    for (const build of await this.findAll(same, sql)) builds.set(build.requestKey, build);
    return builds;
  }

  /** In the order given, without any that retention has deleted. The caller makes sure that they fit in memory. */
  async findAll(listed: { id: number }[], sql: Sql = this.database): Promise<BuildWithJob[]> {
    if (listed.length === 0) return [];
    const rows = await selectWhole(sql, 'b.id IN (?)', [listed.map(({ id }) => id)]);
    const byId = new Map(rows.map((build) => [build.id, build]));
    return listed.flatMap(({ id }) => byId.get(id) ?? []);
  }

  /** Leaves out the builds of over `SMALL_BUILD_BYTES`. */
  findSmall(ids: readonly number[]): Promise<BuildWithJob[]> {
    return selectWhole(this.database, `b.id IN (?) AND b.size <= ${SMALL_BUILD_BYTES}`, [ids]);
  }

  /**
   * For the leader, which asks for many builds at a time. Small ones share a statement; large ones are read one by one.
   */
  async findBatched(id: number): Promise<BuildWithJob | undefined> {
    return (await this.smallReads(id)) ?? (await this.largeReads.run('', () => this.findAll([{ id }])))[0];
  }

  /** In a statement that the transaction's builds share. */
  async findInStep(tx: Transaction, id: number): Promise<BuildWithJob | undefined> {
    return (await tx.rowsFor<BuildWithJob>(`${SELECT_BUILDS} WHERE b.id IN (?)`, 'id', id, Build))[0];
  }

  /** Throws a 404 unless the tenant has the build. Without a tenant, finds any tenant's. */
  async findOrFail(id: number, tenant?: string): Promise<BuildWithJob> {
    const [build] = await selectWhole(this.database, 'b.id = ?', [id]);
    if (!build || (tenant !== undefined && build.tenant !== tenant)) throw Problem.notFound(`build ${id}`);
    return build;
  }

  async sizedColumnsOf(tx: Transaction, id: number): Promise<SizedColumns | undefined> {
    const statement =
      'SELECT id, parameters, secretParameters, defaults, files, metadata, requires, cause FROM builds WHERE id IN (?)';
    return (await tx.rowsFor<SizedColumns & { id: number }>(statement, 'id', id))[0];
  }

  /** Whether the tenant has this build, and the build has not ended. */
  async isUnfinished(id: number, tenant: string): Promise<boolean> {
    // Raw, as every long poll asks this while its build is being placed.
    const statement = 'SELECT id FROM builds WHERE id = ? AND tenant = ? AND finishedAt IS NULL';
    return (await this.database.rows(statement, [id, tenant])).length > 0;
  }

  /** Whether this database gave out the id, and no longer has the build. */
  async wasDeleted(id: number): Promise<boolean> {
    return !(await this.database.manager.existsBy(Build, { id })) && id < (await nextIdOf(this.database, 'builds'));
  }

  async lock(tx: Transaction, id: number): Promise<BuildState | undefined> {
    return (await tx.rowsFor<BuildState>(LOCK_BUILDS, 'id', id))[0];
  }

  /** Throws unless the row is as `expected`. */
  updateLocked(tx: Transaction, id: number, changes: Partial<Build>, expected?: Partial<Build>): Promise<void> {
    return tx.set(Build, id, changes, expected);
  }

  /** Records that these builds are in Redis' hot window. */
  async markHotIfQueued(tx: Transaction, ids: number[]): Promise<void> {
    await tx.execute("UPDATE builds FORCE INDEX (PRIMARY) SET hot = TRUE WHERE id IN (?) AND status = 'queued'", [ids]);
  }

  /** Records that the hot window is empty. */
  async markAllSpilled(tx: Transaction): Promise<void> {
    await tx.execute("UPDATE builds FORCE INDEX (spill) SET hot = FALSE WHERE status = 'queued' AND hot = TRUE");
  }

  /** After a restore: moves every `onLoss: never` build that is not known to have started to a held lane. */
  async holdUnstartedOnLossNever(sql: Sql): Promise<void> {
    await sql.execute(
      `UPDATE builds FORCE INDEX (spill) SET lane = CONCAT(?, SUBSTRING(lane, ?)), hot = FALSE
       WHERE status IN ('queued', 'starting') AND onLoss = 'never'`,
      [HELD_LANE_PREFIX, HELD_LANE_PREFIX.length + 1],
    );
  }

  /** Locks and returns those of the builds that are still held. */
  lockHeld(tx: Transaction, ids: number[]): Promise<HeldBuild[]> {
    return tx.rows(
      `SELECT id, tenant, versionId, priority, requires, groupKey FROM builds FORCE INDEX (PRIMARY)
       WHERE id IN (?) AND status = 'queued' AND lane LIKE '${HELD_LANE_PREFIX}%' FOR UPDATE`,
      [ids],
    );
  }

  async setKeepForever(tx: Transaction, id: number, keepForever: boolean): Promise<void> {
    await tx.manager.update(Build, { id }, { keepForever });
  }

  /**
   * For a build whose execution has Jenkins' `keepLog`. While the build has a keep check, that flag may be ours, and
   * counts for nothing.
   */
  async keepForeverUnlessChecked(id: number): Promise<void> {
    await this.database.execute(
      'UPDATE builds SET keepForever = TRUE WHERE id = ? AND NOT EXISTS (SELECT 1 FROM keep_checks WHERE buildId = ?)',
      [id, id],
    );
  }

  /** False if the build is kept for ever, or is gone. */
  async lockUnlessKept(tx: Transaction, id: number): Promise<boolean> {
    return (await tx.rows('SELECT 1 FROM builds WHERE id = ? AND NOT keepForever FOR UPDATE', [id])).length > 0;
  }

  /** Changes nothing, and returns false, if reports have counted any of them already. */
  async markCountedIfAllUncounted(tx: Transaction, ids: number[]): Promise<boolean> {
    const statement = 'SELECT id FROM builds FORCE INDEX (PRIMARY) WHERE id IN (?) AND counted = FALSE FOR UPDATE';
    if ((await tx.rows(statement, [ids])).length < ids.length) return false;
    await tx.execute('UPDATE builds FORCE INDEX (PRIMARY) SET counted = TRUE WHERE id IN (?)', [ids]);
    return true;
  }

  async markLogsRemoved(tx: Transaction, ids: number[]): Promise<void> {
    await tx.manager.update(Build, { id: In(ids) }, { logRemoved: true });
  }

  /** Their tags and inputs go too. Delete their logs and the rows about their artifacts first. */
  async deleteWithAttempts(tx: Transaction, builds: TaggedBuild[]): Promise<void> {
    const ids = builds.map(({ id }) => id);
    await tx.manager.delete(InputSecret, { buildId: In(ids) });
    await tx.manager.delete(Attempt, { buildId: In(ids) });
    for (const build of builds) {
      const tags = tagsOf(build);
      if (tags.length > 0) await tx.manager.delete(BuildTag, { tag: In(tags), buildId: build.id });
    }
    await tx.manager.delete(Build, { id: In(ids) });
  }
}
