import { Injectable } from '@nestjs/common';
import { resolveLink } from '../../jenkins/job-xml/facts/job-triggers';
import type { Job } from '../../jobs/job.entity';
import { JobsRepository } from '../../jobs/jobs.repository';
import type { Asker } from './fleet-step';

/** Finds the job that a step names. */
@Injectable()
export class NamedJobs {
  constructor(private readonly jobs: JobsRepository) {}

  /** As Jenkins does: from the folder of the job that asks, and then from the top. Only its own tenant's jobs exist for it. */
  async find(written: string, { build }: Pick<Asker, 'build'>): Promise<Job | null> {
    const { job, fallback } = resolveLink({ job: written, threshold: 'SUCCESS' }, build.job);
    const near = await this.jobs.findByName(build.tenant, job);
    return near ?? (fallback ? this.jobs.findByName(build.tenant, fallback) : null);
  }
}
