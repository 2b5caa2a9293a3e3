import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EventCenter } from '../../events/event-center';
import type { ScriptDeclarations } from '../../jenkins/job-xml/copy/live-job';
import type { OrderRules } from '../../jenkins/job-xml/facts/order-rules';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { MB, sizeOf } from '../../platform/util/sizes';
import { JobsRepository } from '../jobs.repository';
import type { JobVersion } from './job-version.entity';
import { JobVersionsRepository } from './job-versions.repository';
import { VersionCache } from './version-cache';

const learnedOf = ({ facts, learned }: JobVersion): ScriptDeclarations =>
  learned ?? { parameters: {}, choices: {}, serial: false, rewrites: facts.mayRewrite };

/**
 * Reads job versions through a cache, as they are needed at every step of every build, and records what their scripts
 * declare.
 */
@Injectable()
export class JobVersionsService {
  private readonly cache = new VersionCache();
  private readonly tenants = new LRUCache<number, string>({ max: 20_000 });
  /** Counts invalidations, so that a read that began before one doesn't put an old row back in the cache. */
  private invalidations = 0;

  constructor(
    private readonly database: Database,
    private readonly jobs: JobsRepository,
    private readonly repository: JobVersionsRepository,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
  ) {
    events.on('job.changed', ({ jobId }) => this.drop(jobId));
    events.on('relay.resumed', () => this.dropAll());
  }

  async get(id: number, sql: Sql = this.database): Promise<JobVersion> {
    const cached = this.cache.get(id);
    if (cached) return cached;
    const { invalidations } = this;
    const version = await this.repository.getById(id, sql);
    return invalidations === this.invalidations ? this.cache.keep(version) : version;
  }

  /** The versions by id. Those that the cache lacks are read in one statement. */
  async getAll(ids: number[]): Promise<Map<number, JobVersion>> {
    const found = new Map<number, JobVersion>();
    for (const id of ids) {
      const cached = this.cache.get(id);
      if (cached) found.set(id, cached);
    }
    const missing = [...new Set(ids)].filter((id) => !found.has(id));
    const { invalidations } = this;
    const read = missing.length > 1 ? await this.repository.findByIds(missing) : [];
    for (const version of read)
      found.set(version.id, invalidations === this.invalidations ? this.cache.keep(version) : version);
    for (const id of missing) if (!found.has(id)) found.set(id, await this.get(id));
    return found;
  }

  /** For a caller that must see what another instance has just stored. */
  getUncached(id: number, sql?: Sql): Promise<JobVersion> {
    return this.repository.getById(id, sql);
  }

  /** The `config.xml` as it was saved, secrets included. */
  async configXml(id: number): Promise<string> {
    return this.secrets.decrypt(await this.repository.encryptedConfigXml(id));
  }

  /** The job's tenant, whose share of the worker threads is used for reading the job's files. */
  async tenantOf(jobId: number): Promise<string> {
    const tenant = this.tenants.get(jobId) ?? (await this.jobs.getById(jobId)).tenant;
    this.tenants.set(jobId, tenant);
    return tenant;
  }

  async configXmlWithoutSecrets(id: number): Promise<string> {
    const { jobId, policy } = await this.get(id);
    const tenant = await this.tenantOf(jobId);
    return jobXmlThreads.runOrRefuse(tenant, 'hideSecrets', await this.configXml(id), policy.secretParameters);
  }

  /**
   * Stores what the version's script declared in a run. Lists of choices of over 1 MB are dropped, and left to Jenkins
   * to check.
   */
  async recordDeclared(version: JobVersion, declared: ScriptDeclarations): Promise<void> {
    const learned = sizeOf(declared, MB) > MB ? { ...declared, choices: {} } : declared;
    if (isDeepStrictEqual(version.learned, learned)) return;
    await this.repository.setLearned(this.database, version.id, { learned });
    this.events.emit('job.changed', { jobId: version.jobId });
  }

  /** Adds parameter types that were read from the version's Jenkinsfile to those known from its runs. */
  async recordParameterTypes(id: number, types: ScriptDeclarations['parameters']): Promise<void> {
    const version = await this.get(id);
    const learned = learnedOf(version);
    await this.recordDeclared(version, { ...learned, parameters: { ...learned.parameters, ...types } });
  }

  /**
   * Adds the rules that a run has put on its copy so far. They must hold for the next build, which may come before this run
   * ends. That the copy lacks a rule proves nothing yet.
   */
  async addOrderRules(version: JobVersion, { abortPrevious, ...others }: OrderRules = {}): Promise<void> {
    // A plain `disableConcurrentBuilds` of the job's own is on the copy before the script runs.
    const isOfScript = abortPrevious || (abortPrevious === false && version.facts.concurrent);
    const found = { ...others, ...(isOfScript && { abortPrevious }) };
    if (Object.keys(found).length === 0) return;
    const order = { ...(version.learned?.order ?? version.facts.order?.script), ...found };
    await this.recordDeclared(version, { ...learnedOf(version), order });
  }

  private drop(jobId: number): void {
    this.invalidations++;
    this.cache.dropJob(jobId);
  }

  private dropAll(): void {
    this.invalidations++;
    this.cache.dropAll();
  }
}
