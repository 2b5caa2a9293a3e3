import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { LRUCache } from 'lru-cache';
import { EventCenter } from '../../events/event-center';
import type { ScriptDeclarations } from '../../jenkins/job-xml/copy/live-job';
import { Database } from '../../platform/database/database';
import { Secrets } from '../../platform/crypto/secrets';
import { MB, sizeOf } from '../../platform/util/sizes';
import type { Sql } from '../../platform/database/sql';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { Job, JobVersion } from '../job.entity';
import { VersionCache } from './version-cache';

/** Reads job versions, which are asked for at every step of every build. */
@Injectable()
export class JobVersionsService {
  private readonly cache = new VersionCache();
  private readonly tenants = new LRUCache<number, string>({ max: 20_000 });
  /** Counts what was dropped, so that a read which is under way can't put an old row back. */
  private drops = 0;

  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
  ) {
    events.on('job.changed', ({ jobId }) => this.drop(jobId));
    events.on('relay.resumed', () => this.dropAll());
  }

  async get(id: number, sql: Sql = this.database): Promise<JobVersion> {
    const cached = this.cache.get(id);
    if (cached) return cached;
    const { drops } = this;
    const version = await this.getUncached(id, sql);
    return drops === this.drops ? this.cache.keep(version) : version;
  }

  /** By id. Those that are not at hand are read in one go. */
  async getAll(ids: number[]): Promise<Map<number, JobVersion>> {
    const found = new Map<number, JobVersion>();
    for (const id of ids) {
      const cached = this.cache.get(id);
      if (cached) found.set(id, cached);
    }
    const missing = [...new Set(ids)].filter((id) => !found.has(id));
    const { drops } = this;
    const read = missing.length > 1 ? await this.database.manager.findBy(JobVersion, { id: In(missing) }) : [];
    // One that lacks facts is left to `get`.
    for (const version of read.filter(({ facts }) => facts.triggers))
      found.set(version.id, drops === this.drops ? this.cache.keep(version) : version);
    for (const id of missing) if (!found.has(id)) found.set(id, await this.get(id));
    return found;
  }

  /** Past the cache, for a transaction that may have written the row. */
  async getUncached(id: number, sql: Sql): Promise<JobVersion> {
    const version = await sql.manager.findOneByOrFail(JobVersion, { id });
    // Stored facts may lack these.
    if (!version.facts.triggers) {
      const tenant = await this.tenantOf(version.jobId, sql);
      Object.assign(version.facts, await jobXmlThreads.run(tenant, 'triggeringOf', await this.configXml(id, sql)));
    }
    return version;
  }

  /** As it was saved, secrets included. */
  async configXml(id: number, sql: Sql = this.database): Promise<string> {
    const { configXml } = await sql.manager.findOneOrFail(JobVersion, {
      select: { id: true, configXml: true },
      where: { id },
    });
    return this.secrets.decrypt(configXml);
  }

  /** In whose turn the worker threads read a job's files. */
  async tenantOf(jobId: number, sql: Sql = this.database): Promise<string> {
    const tenant = this.tenants.get(jobId) ?? (await sql.manager.findOneByOrFail(Job, { id: jobId })).tenant;
    this.tenants.set(jobId, tenant);
    return tenant;
  }

  /** For showing. */
  async configXmlWithoutSecrets(id: number): Promise<string> {
    const { jobId, policy } = await this.get(id);
    const tenant = await this.tenantOf(jobId);
    return jobXmlThreads.runOrRefuse(tenant, 'hideSecrets', await this.configXml(id), policy.secretParameters);
  }

  /** Lists of choices that are larger than a job may be are left to Jenkins to check. */
  async recordDeclared(version: JobVersion, declared: ScriptDeclarations): Promise<void> {
    const learned = sizeOf(declared, MB) > MB ? { ...declared, choices: {} } : declared;
    if (isDeepStrictEqual(version.learned, learned)) return;
    await this.database.manager.update(JobVersion, { id: version.id }, { learned });
    this.events.emit('job.changed', { jobId: version.jobId });
  }

  /** Adds the types that reading its Jenkinsfile has shown to what its runs have. */
  async recordParameterTypes(id: number, types: ScriptDeclarations['parameters']): Promise<void> {
    const version = await this.get(id);
    const learned = version.learned ?? {
      parameters: {},
      choices: {},
      serial: false,
      rewrites: version.facts.mayRewrite,
    };
    await this.recordDeclared(version, { ...learned, parameters: { ...learned.parameters, ...types } });
  }

  private drop(jobId: number): void {
    this.drops++;
    this.cache.dropJob(jobId);
  }

  private dropAll(): void {
    this.drops++;
    this.cache.dropAll();
  }
}
