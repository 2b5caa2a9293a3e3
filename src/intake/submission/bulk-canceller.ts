import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import type { ListedBuild } from '../../builds/lifecycle/builds.repository';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { JobsService } from '../../jobs/jobs.service';
import { Database } from '../../platform/database/database';
import { TRANSACTION_BYTES } from '../../platform/database/transaction';
import { isItemFault } from '../../platform/loops/item-fault';
import { portions } from '../../platform/util/sizes';
import { BulkCancelQueries } from './bulk-cancel.queries';
import type { CancelBody, CancelledDto } from './submission.dto';

const BATCH = 100;
const WORK_MS = 5000;

/** Cancels the builds that a filter finds. */
@Injectable()
export class BulkCanceller {
  constructor(
    private readonly database: Database,
    private readonly queries: BulkCancelQueries,
    private readonly jobs: JobsService,
    private readonly lifecycle: BuildLifecycle,
    private readonly terminator: BuildTerminator,
  ) {}

  async cancel({ tenant, name }: Caller, { all, dryRun, status, ...filter }: CancelBody): Promise<CancelledDto> {
    if (!all && Object.values(filter).flat().length === 0)
      throw Problem.field('body', 'has no filter; name a job or the like, or say "all": true');
    if (filter.job) await this.jobs.find(tenant, filter.job);
    const reason = `cancelled by ${name}`;
    const step = status.includes('starting') || status.includes('running') ? 'stop' : 'dismiss';
    const until = performance.now() + (dryRun ? 0 : WORK_MS);
    let cancelled = 0;
    // Waiting builds go first, or they would take the slots that the cancelled running builds free.
    for (const some of [status.filter((it) => it === 'queued'), status.filter((it) => it !== 'queued')]) {
      for (let afterId = 0; some.length > 0 && performance.now() < until;) {
        const found = await this.queries.pageAfter(tenant, { ...filter, status: some }, afterId, BATCH);
        const [rows] = portions(found, TRANSACTION_BYTES, ({ size }) => size);
        if (!rows) break;
        cancelled += await this.cancelAll(rows, step, reason);
        afterId = Math.max(...rows.map(({ id }) => id));
      }
    }
    return { cancelled, remaining: await this.queries.count(tenant, { ...filter, status }) };
  }

  /** Cancels the builds in one transaction or, if any of them makes that fail, one by one. */
  private async cancelAll(builds: ListedBuild[], step: 'stop' | 'dismiss', reason: string): Promise<number> {
    const countOf = async (cancel: (id: number) => Promise<boolean>) => {
      let count = 0;
      for (const { id } of builds) count += Number(await cancel(id));
      return count;
    };
    try {
      return await this.database.transaction((tx) => countOf((id) => this.lifecycle[step](tx, id, reason)));
    } catch (error) {
      if (!isItemFault(error)) throw error;
      return countOf((id) => this.terminator.cancel(id, reason, step));
    }
  }
}
