import { Injectable } from '@nestjs/common';
import { NEWEST } from '../../gateway/http/paging';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { digest } from '../../platform/crypto/digest';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import type { BuildQuery } from '../lifecycle/builds.dto';
import type { ListedBuild } from '../lifecycle/builds.repository';
import { BUILD_STATUSES } from '../lifecycle/status';
import { buildFilterConditions, groupKeyOf } from './build-filter.queries';

/** The rows of each filter's index are counted up to this many, to find the narrowest. */
const COUNT_LIMIT = 3000;
/** A build gets its id within this time of its `createdAt`, as both come from one request. */
const INSERT_LAG_MS = 300_000;

/**
 * Keeps only a build's last attempt on a controller, as it may have two. With DISTINCT, MariaDB would read the whole
 * range before the LIMIT.
 */
const IS_LAST_ON_CONTROLLER =
  'd.id = (SELECT MAX(a.id) FROM attempts a WHERE a.controllerId = d.controllerId AND a.buildId = d.buildId)';

/** The part of an index that has one key. It lists builds in the order of their ids. */
interface IndexRange {
  table: 'builds' | 'attempts' | 'build_tags';
  index: string;
  key: Record<string, unknown>;
}

/** Index ranges that together hold every build that one filter lets through. */
type AccessPath = IndexRange[];

const ofBuilds = (index: string, key: IndexRange['key']): IndexRange => ({ table: 'builds', index, key });

/**
 * Lists builds by walking the index of the narrowest filter. Left to itself, the optimizer sorts or reads through
 * a whole history for some filters, and which depends on the server.
 */
@Injectable()
export class BuildSearchQueries {
  constructor(private readonly database: Database) {}

  /** Newest first, and one more than the limit if there is one. Without a tenant, every tenant's. */
  async list(tenant: string | undefined, query: BuildQuery): Promise<ListedBuild[]> {
    const [jobId, controllerId] = [
      await this.idOf('jobs', query.job),
      await this.idOf('controllers', query.controller),
    ];
    const tags = (query.metadata ?? []).map((entry) => digest(String(tenant), entry));
    const range = await this.idRange(tenant, query);
    const path = await this.narrowest(accessPathsOf(tenant, query, { jobId, controllerId, tags }), range);

    const { controller: _controller, metadata: _metadata, job: _job, ...plain } = query;
    const has = (rows: string) => `(SELECT TRUE FROM ${rows} AND buildId = b.id LIMIT 1)`;
    const [where, values] = whereAll({
      ...buildFilterConditions(String(tenant), plain),
      'b.tenant = ?': tenant,
      'b.jobId = ?': jobId,
      [has('attempts WHERE controllerId = ?')]: controllerId,
      ...Object.fromEntries(tags.map((tag, index) => [has(`build_tags t${index} WHERE tag = ?`), tag])),
    });
    const ofAttempts = path[0]?.table === 'attempts';
    const [ofTenant, own] = whereAll({
      'd.jobId IN (?)': ofAttempts && tenant ? await this.jobIdsOf(tenant) : undefined,
    });
    const walks = path.map((indexRange) => {
      const { id, from, within, keys } = partsOf(indexRange, range);
      const statement = `(SELECT ${id} AS id FROM ${from} STRAIGHT_JOIN builds b FORCE INDEX (PRIMARY) ON b.id = ${id}
        WHERE ${within} AND ${ofTenant} AND ${ofAttempts ? IS_LAST_ON_CONTROLLER : 'TRUE'} AND ${where} ORDER BY ${id} DESC LIMIT ${query.limit + 1})`;
      return { statement, values: [...keys, ...own, ...values] };
    });
    const newest = walks.map(({ statement }) => statement).join(' UNION ');
    return this.database.rows(
      `SELECT b.id, b.size FROM (${newest}) found STRAIGHT_JOIN builds b ON b.id = found.id
       ORDER BY b.id DESC LIMIT ${query.limit + 1}`,
      walks.flatMap((walk) => walk.values),
    );
  }

  /** Never empty, as SQL has no empty list. */
  private async jobIdsOf(tenant: string): Promise<number[]> {
    const jobs = await this.database.rows<{ id: number }>('SELECT id FROM jobs WHERE tenant = ?', [tenant]);
    return [0, ...jobs.map(({ id }) => id)];
  }

  /** 0 for a name that nothing has. */
  private async idOf(table: 'jobs' | 'controllers', name?: string): Promise<number | undefined> {
    if (!name) return undefined;
    const [row] = await this.database.rows<{ id: number }>(`SELECT id FROM ${table} WHERE nameKey = ?`, [
      jobNameKey(name),
    ]);
    return row?.id ?? 0;
  }

  /** The ids, both included, outside which no build fits the times and the cursor. */
  private async idRange(tenant: string | undefined, { since, until, cursor = NEWEST }: BuildQuery): Promise<IdRange> {
    const edge = async (pick: 'MIN' | 'MAX', side: '>=' | '<', time: Date, inwardsMs: number) => {
      const rows = `FROM builds FORCE INDEX (by_time) WHERE tenant = ? AND createdAt ${side} ?`;
      const [nearest] = await this.database.rows<{ at: Date | null }>(`SELECT ${pick}(createdAt) AS at ${rows}`, [
        tenant,
        time,
      ]);
      if (!nearest?.at) return undefined;
      const [build] = await this.database.rows<{ id: number | null }>(
        `SELECT ${pick}(id) AS id ${rows} AND NOT createdAt ${side} ?`,
        [tenant, time, new Date(nearest.at.getTime() + inwardsMs)],
      );
      return build?.id ?? undefined;
    };
    const first = since && tenant ? ((await edge('MIN', '>=', since, INSERT_LAG_MS)) ?? NEWEST) : 0;
    const last = until && tenant ? ((await edge('MAX', '<', until, -INSERT_LAG_MS)) ?? 0) : NEWEST;
    return [first, Math.min(last, cursor - 1)];
  }

  private async narrowest(paths: AccessPath[], range: IdRange): Promise<AccessPath> {
    if (paths.length === 1) return paths[0] as AccessPath;
    const sizes: number[] = [];
    for (const path of paths) {
      const parts = path.map((indexRange) => partsOf(indexRange, range));
      const counts = parts.map(
        ({ from, within }) =>
          `(SELECT COUNT(*) FROM (SELECT 1 FROM ${from} WHERE ${within} LIMIT ${COUNT_LIMIT}) capped)`,
      );
      const [row] = await this.database.rows<{ size: number }>(
        `SELECT LEAST(${COUNT_LIMIT}, ${counts.join(' + ')}) AS size`,
        parts.flatMap(({ keys }) => keys),
      );
      sizes.push(Number(row?.size));
    }
    return paths[sizes.indexOf(Math.min(...sizes))] as AccessPath;
  }
}

type IdRange = [first: number, last: number];

function partsOf({ table, index, key }: IndexRange, [first, last]: IdRange) {
  const id = table === 'builds' ? 'd.id' : 'd.buildId';
  const [within, keys] = whereAll({
    ...Object.fromEntries(Object.entries(key).map(([column, value]) => [`d.${column} = ?`, value])),
    [`${id} >= ?`]: first,
    [`${id} <= ?`]: last,
  });
  return { id, from: `${table} d FORCE INDEX (${index})`, within, keys };
}

/** The ways to find the query's builds by an index. If all are too wide to count, the first is taken. */
function accessPathsOf(
  tenant: string | undefined,
  { number, group, requestedBy, status: statuses }: BuildQuery,
  { jobId, controllerId, tags }: { jobId?: number; controllerId?: number; tags: string[] },
): AccessPath[] {
  const paths: AccessPath[] = [];
  if (number !== undefined) return [[ofBuilds('by_number', { number, jobId })]];
  if (group) {
    const groupKey = groupKeyOf(String(tenant), group);
    paths.push((statuses ?? BUILD_STATUSES).map((status) => ofBuilds('by_group', { groupKey, status })));
  }
  if (jobId !== undefined) paths.push([ofBuilds('by_job', { jobId })]);
  if (requestedBy !== undefined) paths.push([ofBuilds('by_requester', { requestedBy })]);
  if (controllerId !== undefined) paths.push([{ table: 'attempts', index: 'by_controller', key: { controllerId } }]);
  for (const tag of tags) paths.push([{ table: 'build_tags', index: 'PRIMARY', key: { tag } }]);
  const ofStatus = (status: string) =>
    tenant ? ofBuilds('by_status', { tenant, status }) : [false, true].map((hot) => ofBuilds('spill', { status, hot }));
  if (statuses) paths.push([...new Set(statuses)].flatMap(ofStatus));
  return paths.length > 0 ? paths : [[tenant ? ofBuilds('by_tenant', { tenant }) : ofBuilds('PRIMARY', {})]];
}
