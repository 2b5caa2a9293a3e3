import { Injectable } from '@nestjs/common';
import { type NamePageQuery, pageOf } from '../../gateway/http/paging';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import type { MoveDto, MovePage } from './import.dto';
import { type ImportedJob, ImportQueries } from './import.queries';
import { type ImportChanges, JobImportRepository } from './job-import.repository';

const show = ({ name, job, source, stage, staysDisabled, adoptedBy, nextNumber, changedAt }: ImportedJob) => ({
  name,
  job,
  source,
  stage,
  staysDisabled,
  adoptedBy,
  nextBuildNumber: nextNumber,
  changedAt: changedAt.toISOString(),
});

/** Shows and records where each imported job came from, and how far its cut-over is. A `name` is that at the source. */
@Injectable()
export class ImportsService {
  constructor(
    private readonly repository: JobImportRepository,
    private readonly queries: ImportQueries,
    private readonly versions: JobVersionsService,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async findOrFail(tenant: string, name: string): Promise<ImportedJob> {
    const imported = await this.queries.findBySourceName(tenant, name);
    if (!imported) throw Problem.notFound(`imported job "${name}"`);
    return imported;
  }

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<MovePage> {
    return pageOf(await this.queries.listAfter(tenant, cursor, limit + 1), limit, ({ nameKey }) => nameKey, show);
  }

  async get(tenant: string, name: string): Promise<MoveDto> {
    const imported = await this.findOrFail(tenant, name);
    const activity = await this.queries.activityOf(imported.jobId);
    const digest = await readConfigForRequest(
      tenant,
      'settingsDigestOf',
      await this.versions.configXml(imported.versionId),
    );
    return { ...show(imported), ...activity, edited: digest !== imported.digest };
  }

  /** Records that a job has been imported, for the first time or again. */
  async record(
    tx: Transaction,
    imported: Pick<ImportedJob, 'jobId' | 'tenant' | 'name' | 'source' | 'digest'>,
  ): Promise<void> {
    const { jobId, name, source, digest } = imported;
    const changedAt = this.clock.now();
    if (await this.repository.updateSourceIfImported(tx, jobId, { source, digest, changedAt })) return;
    const nameKey = jobNameKey(name);
    await this.repository.insertReplacingName(tx, {
      ...imported,
      nameKey,
      stage: 'imported',
      staysDisabled: false,
      changedAt,
    });
  }

  /** Fails if the job's stage has changed since `imported` was read. */
  async change({ jobId, name, stage }: ImportedJob, changes: ImportChanges, sql: Sql = this.database): Promise<void> {
    if (!(await this.repository.updateIfInStage(sql, jobId, stage, { ...changes, changedAt: this.clock.now() })))
      throw new Problem(409, 'wrong_stage', `Someone else is moving "${name}" too. Try again when they are done.`);
  }
}
