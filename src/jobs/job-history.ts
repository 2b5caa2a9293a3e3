import { Injectable } from '@nestjs/common';
import type { Caller } from '../gateway/http/caller';
import { type IdPageQuery, NEWEST, pageInSteps } from '../gateway/http/paging';
import { checkPrecondition, type Precondition } from '../gateway/http/precondition';
import { Problem } from '../gateway/http/problem';
import { compareVersions } from './compare-versions';
import { JobEditor } from './job-editor';
import { jobEtag, showVersion } from './job-view';
import type { Job } from './job.entity';
import type { DiffDto, DiffQuery, RolledBackDto, VersionDto, VersionPage } from './jobs.dto';
import { JobsService, VERSIONS_AT_ONCE } from './jobs.service';
import { readConfigForRequest } from './read-config-for-request';
import type { JobVersion } from './versions/job-version.entity';
import { JobVersionsRepository } from './versions/job-versions.repository';
import { JobVersionsService } from './versions/job-versions.service';

/** Lists and compares a job's versions, and rolls back to one. */
@Injectable()
export class JobHistory {
  constructor(
    private readonly repository: JobVersionsRepository,
    private readonly jobs: JobsService,
    private readonly versions: JobVersionsService,
    private readonly editor: JobEditor,
  ) {}

  async list(tenant: string, name: string, { limit, cursor = NEWEST }: IdPageQuery): Promise<VersionPage> {
    const job = await this.jobs.find(tenant, name);
    const page = await pageInSteps<JobVersion>(
      { limit, step: VERSIONS_AT_ONCE },
      ({ number }) => number,
      (take, last) => this.repository.pageBefore(job.id, last?.number ?? cursor, take),
    );
    const secretNames = await this.secretNames(job, ...page.items);
    return { ...page, items: page.items.map((version) => showVersion(version, secretNames)) };
  }

  async get(tenant: string, name: string, number: number): Promise<VersionDto> {
    const job = await this.jobs.find(tenant, name);
    const { version, configXml } = await this.read(job, number);
    const secretNames = await this.secretNames(job, version);
    return {
      ...showVersion(version, secretNames),
      configXml: await readConfigForRequest(tenant, 'hideSecrets', configXml, secretNames),
    };
  }

  async diff(tenant: string, name: string, query: DiffQuery): Promise<DiffDto> {
    const job = await this.jobs.find(tenant, name);
    const to = query.to ?? (await this.versions.get(job.versionId)).number;
    const from = query.from ?? Math.max(to - 1, 1);
    const [before, after] = await Promise.all([this.read(job, from), this.read(job, to)]);
    const secretNames = await this.secretNames(job, before.version, after.version);
    return { from, to, ...(await compareVersions(tenant, before, after, secretNames)) };
  }

  /** Saves the earlier version as the newest, and says what that changed. */
  async rollBack(caller: Caller, name: string, number: number, expecting: Precondition): Promise<RolledBackDto> {
    const job = await this.jobs.find(caller.tenant, name);
    checkPrecondition(expecting, jobEtag(job), `The job "${job.name}"`);
    const { version, configXml } = await this.read(job, number);
    const from = (await this.versions.get(job.versionId)).number;
    const { changes } = await this.diff(caller.tenant, name, { from, to: number });
    const body = { ...version.policy, configXml, disabled: job.disabled };
    return { ...(await this.editor.save(caller, name, body, { expecting: { etags: [jobEtag(job)] } })), changes };
  }

  /** A parameter that has been declared secret since is hidden in the earlier versions too. */
  private async secretNames(job: Job, ...versions: JobVersion[]): Promise<string[]> {
    return [await this.versions.get(job.versionId), ...versions].flatMap(({ policy }) => policy.secretParameters);
  }

  private async read(job: Job, number: number) {
    const version = await this.repository.findByNumber(job.id, number);
    if (!version) throw Problem.notFound(`version ${number} of the job "${job.name}"`);
    return { version, configXml: await this.versions.configXml(version.id) };
  }
}
