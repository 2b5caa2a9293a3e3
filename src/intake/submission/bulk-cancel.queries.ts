import { Injectable } from '@nestjs/common';
import type { BuildFilter } from '../../builds/lifecycle/builds.dto';
import type { ListedBuild } from '../../builds/lifecycle/builds.repository';
import { buildFilterConditions } from '../../builds/search/build-filter.queries';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';

const FROM = 'FROM builds b JOIN jobs j ON j.id = b.jobId WHERE b.stopReason IS NULL AND';

/** Finds the builds that match a filter and have not been told to stop. */
@Injectable()
export class BulkCancelQueries {
  constructor(private readonly database: Database) {}

  pageAfter(tenant: string, filter: BuildFilter, afterId: number, limit: number): Promise<ListedBuild[]> {
    const [where, values] = whereAll({ ...buildFilterConditions(tenant, filter), 'b.id > ?': afterId });
    return this.database.rows(`SELECT b.id, b.size ${FROM} ${where} ORDER BY b.id LIMIT ?`, [...values, limit]);
  }

  async count(tenant: string, filter: BuildFilter): Promise<number> {
    const [where, values] = whereAll(buildFilterConditions(tenant, filter));
    const [row] = await this.database.rows<{ count: number }>(`SELECT COUNT(*) AS count ${FROM} ${where}`, values);
    return Number(row?.count);
  }
}
