import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import type { Job, JobVersion } from '../../jobs/job.entity';
import { batched } from '../../platform/util/batched';
import { Database } from '../../platform/database/database';
import { digest } from '../../platform/crypto/digest';
import { groupBy } from '../../platform/util/group-by';
import { Secrets } from '../../platform/crypto/secrets';
import { type Sql, whereAll } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { SMALL_BUILD_BYTES, sizeOfBuild } from './build-size';
import { SELECT_BUILDS, type BuildWithJob } from './build-presenter';
import type { Attempt, Build, OpenAttempt } from './attempt.entity';

export type NewBuild = Omit<
  Build,
  | 'id'
  | 'attempt'
  | 'sequence'
  | 'reason'
  | 'stopReason'
  | 'startedAt'
  | 'finishedAt'
  | 'logRemoved'
  | 'keepForever'
  | 'size'
>;

export interface BuildToInsert {
  row: NewBuild;
  job: Job;
  version: JobVersion;
}

type Request = Pick<Build, 'requestKey' | 'requestDigest'>;

/** Enough to know what reading a build would take. */
export type ListedBuild = Pick<Build, 'id' | 'size'>;

/** What the table's defaults and its job add to a new build. */
const unstarted = (id: number, job: Job) => ({
  id,
  job: job.name,
  jobDisabled: Number(job.disabled),
  attempt: 0,
  sequence: 0,
  reason: null,
  stopReason: null,
  startedAt: null,
  finishedAt: null,
  logRemoved: false,
  keepForever: false,
});

/** `key=value` for each value in the metadata. A list gives one for each of its items. */
export function metadataEntries(value: unknown, key = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => metadataEntries(item, key));
  if (!value || typeof value !== 'object') return [`${key}=${String(value)}`];
  return Object.entries(value).flatMap(([name, inner]) => metadataEntries(inner, key ? `${key}.${name}` : name));
}

/** A build's rows in `build_tags`. */
export const tagsOf = ({ tenant, metadata }: Pick<Build, 'tenant' | 'metadata'>): string[] =>
  [...new Set(metadataEntries(JSON.parse(metadata)))].map((entry) => digest(tenant, entry));

/** Stores new builds, and finds builds and attempts. `Lifecycle` changes them. */
@Injectable()
export class BuildsRepository {
  private readonly small = batched(async (ids: readonly number[]) => {
    const builds = await this.findSmall(ids);
    return ids.map((id) => builds.find((build) => build.id === id));
  });
  private readonly largeReads = new KeyedMutex();

  /** One controller's open attempts, read after the call. Polls that end together share a query. */
  readonly openAttemptsOn = batched(async (controllerIds: readonly number[]) => {
    const open = groupBy(await this.openAttempts({ controllerIds: [...controllerIds] }), (it) => it.controllerId);
    return controllerIds.map((id) => open.get(id) ?? []);
  });

  constructor(
    private readonly database: Database,
    private readonly secrets: Secrets,
  ) {}

  /** Returns them as stored. Their ids rise in the order given. */
  async insert(tx: Transaction, builds: BuildToInsert[]): Promise<BuildWithJob[]> {
    if (builds.length === 0) return [];
    const sized = builds.map(({ row, job, version }) => ({ job, row: { ...row, size: sizeOfBuild(row, version) } }));
    const rows = sized.map(({ row }) => row);
    const firstId = await tx.insert('builds', rows);
    // A server need not give the rows of one statement ids that follow each other.
    const found =
      rows.length === 1
        ? []
        : await tx.rows<Pick<Build, 'id' | 'requestKey'>>(
            'SELECT id, requestKey FROM builds FORCE INDEX (by_request) WHERE requestKey IN (?)',
            [rows.map(({ requestKey }) => requestKey)],
          );
    const ids = new Map(found.map(({ id, requestKey }) => [requestKey, id]));
    const stored = sized.map(({ row, job }) => Object.assign(unstarted(ids.get(row.requestKey) ?? firstId, job), row));
    const tags = stored.flatMap((build) => tagsOf(build).map((tag) => ({ tag, buildId: build.id })));
    await tx.insert('build_tags', tags);
    return stored;
  }

  async findByRequestKey(key: string): Promise<BuildWithJob | undefined> {
    return (await this.database.rows<BuildWithJob>(`${SELECT_BUILDS} WHERE b.requestKey = ?`, [key]))[0];
  }

  /** By their keys, the builds of earlier requests: null for one whose request was another, which may be far larger. */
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

  /** In their order, without any that retention has taken. The caller has seen to it that they fit in memory. */
  async findAll(listed: { id: number }[], sql: Sql = this.database): Promise<BuildWithJob[]> {
    if (listed.length === 0) return [];
    const rows = await sql.rows<BuildWithJob>(`${SELECT_BUILDS} WHERE b.id IN (?)`, [listed.map(({ id }) => id)]);
    const byId = new Map(rows.map((build) => [build.id, build]));
    return listed.flatMap(({ id }) => byId.get(id) ?? []);
  }

  findSmall(ids: readonly number[]): Promise<BuildWithJob[]> {
    return this.database.rows(`${SELECT_BUILDS} WHERE b.id IN (?) AND b.size <= ${SMALL_BUILD_BYTES}`, [ids]);
  }

  /** As `find`, for the leader, which asks for many at a time. Large ones are read one after another. */
  async findBatched(id: number): Promise<BuildWithJob | undefined> {
    return (await this.small(id)) ?? (await this.largeReads.run('', () => this.findAll([{ id }])))[0];
  }

  /** Without a tenant, finds any tenant's. */
  async findOrFail(id: number, tenant?: string): Promise<BuildWithJob> {
    const [build] = await this.database.rows<BuildWithJob>(`${SELECT_BUILDS} WHERE b.id = ?`, [id]);
    if (!build || (tenant !== undefined && build.tenant !== tenant)) throw Problem.notFound(`build ${id}`);
    return build;
  }

  /** Whether the tenant has such a build that has not ended. */
  async isUnfinished(id: number, tenant: string): Promise<boolean> {
    const statement = 'SELECT id FROM builds WHERE id = ? AND tenant = ? AND finishedAt IS NULL';
    return (await this.database.rows(statement, [id, tenant])).length > 0;
  }

  /** Notes passwords that are about to answer an input step, so that the log can hide them. */
  async addInputSecrets(buildId: number, values: string[]): Promise<void> {
    await this.database.transaction(async (tx) => {
      for (const value of values)
        await tx.insert('input_secrets', [{ buildId, secret: await this.secrets.encrypt(tx, value) }]);
    });
  }

  async inputSecretsOf({ buildId }: Attempt): Promise<string[]> {
    const rows = await this.database.rows<{ secret: string }>('SELECT secret FROM input_secrets WHERE buildId = ?', [
      buildId,
    ]);
    return rows.map(({ secret }) => this.secrets.decrypt(secret));
  }

  /** Whether a recent build with the same job version and values has succeeded on the attempt's controller. */
  async hasSameBuildSucceeded({ buildId, jobId, controllerId }: Attempt): Promise<boolean> {
    const found = await this.database.rows(
      `SELECT 1 FROM (SELECT id FROM builds FORCE INDEX (by_job) WHERE jobId = ? ORDER BY id DESC LIMIT 200) recent
       STRAIGHT_JOIN attempts a ON a.buildId = recent.id AND a.controllerId = ? AND a.status = 'succeeded'
       STRAIGHT_JOIN builds b ON b.id = a.buildId
       STRAIGHT_JOIN builds own ON own.id = ? AND own.versionId = b.versionId AND own.parameters = b.parameters LIMIT 1`,
      [jobId, controllerId, buildId],
    );
    return found.length > 0;
  }

  attemptsOf(buildId: number): Promise<Attempt[]> {
    return this.database.rows('SELECT * FROM attempts WHERE buildId = ? ORDER BY number', [buildId]);
  }

  /** The attempts that hold slots, oldest first. */
  openAttempts(only: { controllerIds?: number[]; unsent?: true } = {}): Promise<OpenAttempt[]> {
    const [where, values] = whereAll({
      'a.openOn IN (?)': only.controllerIds,
      'a.sentAt IS NULL AND a.status = ?': only.unsent && 'starting',
    });
    const index = only.unsent ? 'by_ending' : 'open_attempts';
    return this.database.rows(
      `SELECT a.*, b.stopReason, b.onLoss FROM attempts a FORCE INDEX (${index}) STRAIGHT_JOIN builds b ON b.id = a.buildId
       WHERE a.openOn > 0 AND ${where} ORDER BY a.id`,
      values,
    );
  }
}
