import { Injectable } from '@nestjs/common';
import { Problem } from '../gateway/problem';
import type { Job } from '../jobs/job.entities';
import { batched } from '../platform/batched';
import { Database } from '../platform/database';
import { groupBy } from '../platform/group-by';
import { digest, Secrets } from '../platform/secrets';
import { type Sql, whereAll } from '../platform/sql';
import type { Transaction } from '../platform/transaction';
import { SELECT_BUILDS, type StoredBuild } from './build-views';
import type { Attempt, BuildRow, OpenAttempt } from './rows';

export type NewBuild = Omit<
  BuildRow,
  'id' | 'attempt' | 'sequence' | 'reason' | 'stopReason' | 'startedAt' | 'finishedAt' | 'logRemoved' | 'keepForever'
>;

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
export const tagsOf = ({ tenant, metadata }: Pick<BuildRow, 'tenant' | 'metadata'>): string[] =>
  [...new Set(metadataEntries(JSON.parse(metadata)))].map((entry) => digest(tenant, entry));

/** Stores new builds, and finds builds and attempts. `Lifecycle` changes them. */
@Injectable()
export class Builds {
  /** As `find`, for the leader, which asks for many at a time. */
  readonly stored = batched(async (ids: readonly number[]) => {
    const builds = await this.database.rows<StoredBuild>(`${SELECT_BUILDS} WHERE b.id IN (?)`, [ids]);
    return ids.map((id) => builds.find((build) => build.id === id));
  });

  /** One controller's open attempts, read after the call. Polls that end together share a query. */
  readonly openOn = batched(async (controllerIds: readonly number[]) => {
    const open = groupBy(await this.openAttempts({ controllerIds: [...controllerIds] }), (it) => it.controllerId);
    return controllerIds.map((id) => open.get(id) ?? []);
  });

  constructor(
    private readonly database: Database,
    private readonly secrets: Secrets,
  ) {}

  /** Returns them as stored. Their ids rise in the order given. */
  async insert(tx: Transaction, builds: { row: NewBuild; job: Job }[]): Promise<StoredBuild[]> {
    if (builds.length === 0) return [];
    const rows = builds.map(({ row }) => row);
    const firstId = await tx.insert('builds', rows);
    // A server need not give the rows of one statement ids that follow each other.
    const found =
      rows.length === 1
        ? []
        : await tx.rows<Pick<BuildRow, 'id' | 'requestKey'>>(
            'SELECT id, requestKey FROM builds FORCE INDEX (by_request) WHERE requestKey IN (?)',
            [rows.map(({ requestKey }) => requestKey)],
          );
    const ids = new Map(found.map(({ id, requestKey }) => [requestKey, id]));
    const stored = builds.map(({ row, job }) => Object.assign(unstarted(ids.get(row.requestKey) ?? firstId, job), row));
    const tags = stored.flatMap((build) => tagsOf(build).map((tag) => ({ tag, buildId: build.id })));
    await tx.insert('build_tags', tags);
    return stored;
  }

  async byRequestKeys(sql: Sql, keys: string[]): Promise<StoredBuild[]> {
    return keys.length > 0 ? sql.rows(`${SELECT_BUILDS} WHERE b.requestKey IN (?)`, [keys]) : [];
  }

  /** Without a tenant, finds any tenant's. */
  async find(id: number, tenant?: string): Promise<StoredBuild> {
    const [build] = await this.database.rows<StoredBuild>(`${SELECT_BUILDS} WHERE b.id = ?`, [id]);
    if (!build || (tenant !== undefined && build.tenant !== tenant)) throw Problem.notFound(`build ${id}`);
    return build;
  }

  /** Notes passwords that are about to answer an input step, so that the log can hide them. */
  async addInputSecrets(buildId: number, values: string[]): Promise<void> {
    await this.database.transaction(async (tx) => {
      for (const value of values)
        await tx.insert('input_secrets', [{ buildId, secret: await this.secrets.seal(tx, value) }]);
    });
  }

  async inputSecretsOf({ buildId }: Attempt): Promise<string[]> {
    const rows = await this.database.rows<{ secret: string }>('SELECT secret FROM input_secrets WHERE buildId = ?', [
      buildId,
    ]);
    return rows.map(({ secret }) => this.secrets.open(secret));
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
