import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import type { ListedBuild } from '../../builds/lifecycle/builds.repository';
import { buildFilterConditions } from '../../builds/search/build-filter.queries';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { JobsService } from '../../jobs/jobs.service';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import { TRANSACTION_BYTES } from '../../platform/database/transaction';
import { isItemFault } from '../../platform/loops/item-fault';
import { portions } from '../../platform/util/sizes';
import type { CancelBody, CancelledDto } from './submission.dto';

const BATCH = 100;
const WORK_MS = 5000;
const FROM = 'FROM builds b JOIN jobs j ON j.id = b.jobId WHERE b.stopReason IS NULL AND';

/** Cancels the builds that a filter finds. */
@Injectable()
export class BulkCanceller {
  constructor(
    private readonly database: Database,
    private readonly jobs: JobsService,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly broken: BuildTerminator,
  ) {}

  async cancel({ tenant, name }: Caller, { all, dryRun, status, ...filter }: CancelBody): Promise<CancelledDto> {
    if (!all && Object.values(filter).flat().length === 0)
      throw Problem.field('body', 'has no filter; name a job or the like, or say "all": true');
    if (filter.job) await this.jobs.find(tenant, filter.job);
    const reason = `cancelled by ${name}`;
    const step = status.includes('starting') || status.includes('running') ? 'stop' : 'dismiss';
    const until = performance.now() + (dryRun ? 0 : WORK_MS);
    let cancelled = 0;
    // Those that wait go first, or they would take the slots of those that run.
    for (const some of [status.filter((it) => it === 'queued'), status.filter((it) => it !== 'queued')]) {
      for (let afterId = 0; some.length > 0 && performance.now() < until;) {
        const [where, values] = whereAll({
          ...buildFilterConditions(tenant, { ...filter, status: some }),
          'b.id > ?': afterId,
        });
        const found = await this.database.rows<ListedBuild>(
          `SELECT b.id, b.size ${FROM} ${where} ORDER BY b.id LIMIT ${BATCH}`,
          values,
        );
        const [rows] = portions(found, TRANSACTION_BYTES, ({ size }) => size);
        if (!rows) break;
        cancelled += await this.cancelAll(rows, step, reason);
        afterId = Math.max(...rows.map(({ id }) => id));
      }
    }
    const [where, values] = whereAll(buildFilterConditions(tenant, { ...filter, status }));
    const [left] = await this.database.rows<{ count: number }>(`SELECT COUNT(*) AS count ${FROM} ${where}`, values);
    return { cancelled, remaining: Number(left?.count) };
  }

  /** In one transaction or, if one of them fails that, one by one. */
  private async cancelAll(builds: ListedBuild[], step: 'stop' | 'dismiss', reason: string): Promise<number> {
    const countOf = async (cancel: (id: number) => Promise<boolean>) => {
      let count = 0;
      for (const { id } of builds) count += Number(await cancel(id));
      return count;
    };
    try {
      return await this.database.transaction((tx) => countOf((id) => this.buildLifecycle[step](tx, id, reason)));
    } catch (error) {
      if (!isItemFault(error)) throw error;
      return countOf((id) => this.broken.cancel(id, reason, step));
    }
  }
}
