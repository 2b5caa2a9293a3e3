import { Injectable } from '@nestjs/common';
import { needsOfBuild, pluginsOf, usesOf } from '../../jobs/controller-fit';
import { digest } from '../../platform/crypto/digest';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { JobNeeds } from './coverage-gap';
import { MaintenanceQueries } from './maintenance.queries';

const CACHE_MS = 2000;

/** Reads what the enabled jobs need of a controller, to check that maintenance leaves each job somewhere to run. */
@Injectable()
export class JobNeedsReader {
  private readonly cache = new TtlCache<null, JobNeeds[]>(CACHE_MS);

  constructor(private readonly queries: MaintenanceQueries) {}

  cached(): Promise<JobNeeds[]> {
    return this.cache.get(null, () => this.read());
  }

  /** Jobs with the same needs are listed once. */
  async read(): Promise<JobNeeds[]> {
    const distinct = new Map<string, JobNeeds>();
    for (const { job, version } of await this.queries.enabledJobs()) {
      const subject = { job, version, needs: needsOfBuild(version) };
      const folder = job.name.replace(/[^/]*$/, '');
      distinct.set(
        digest(job.tenant, folder, subject.needs, version.policy.slots, pluginsOf(subject), usesOf(version)),
        subject,
      );
    }
    return [...distinct.values()];
  }
}
