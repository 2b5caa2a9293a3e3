import { Injectable } from '@nestjs/common';
import { Problem } from '../gateway/problem';
import type { ParameterValues } from '../jobs/parameters';
import { Database } from '../platform/database';
import { digest, Secrets } from '../platform/secrets';
import { type Sql, type Transaction, whereAll } from '../platform/sql';
import { SELECT_BUILDS, type StoredBuild } from './build-views';
import type { Attempt, BuildRow, OpenAttempt } from './rows';

export type NewBuild = Omit<
  BuildRow,
  'id' | 'status' | 'attempt' | 'sequence' | 'reason' | 'stopReason' | 'startedAt' | 'finishedAt' | 'logRemoved'
>;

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
  constructor(
    private readonly database: Database,
    private readonly secrets: Secrets,
  ) {}

  /** Returns them as stored. Their ids rise in the order given. */
  async insert(tx: Transaction, builds: NewBuild[]): Promise<StoredBuild[]> {
    await tx.insert(
      'builds',
      builds.map((build) => ({ ...build, status: 'queued' })),
    );
    const stored = await this.byRequestKeys(
      tx,
      builds.map(({ requestKey }) => requestKey),
    );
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

  /** With the secret values in the clear. */
  parametersOf({ parameters, secretParameters }: BuildRow): ParameterValues {
    const secret = secretParameters ? this.secrets.open(secretParameters) : '{}';
    return { ...(JSON.parse(parameters) as ParameterValues), ...(JSON.parse(secret) as ParameterValues) };
  }

  /** Notes passwords that are about to answer an input step, so that the log can hide them. */
  async addInputSecrets(buildId: number, values: string[]): Promise<void> {
    await this.database.insert(
      'input_secrets',
      values.map((value) => ({ buildId, secret: this.secrets.seal(value) })),
    );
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
    const [where, values] = whereAll({ 'a.openOn IN (?)': only.controllerIds, '(a.sentAt IS NULL) = ?': only.unsent });
    return this.database.rows(
      `SELECT a.*, b.stopReason, b.onLoss FROM attempts a FORCE INDEX (open_attempts) STRAIGHT_JOIN builds b ON b.id = a.buildId
       WHERE a.openOn > 0 AND ${where} ORDER BY a.id`,
      values,
    );
  }
}
