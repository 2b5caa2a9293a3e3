import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { EventCenter } from '../events/event-center';
import { hideSecrets } from '../jenkins/config-secrets';
import type { Declared } from '../jenkins/job-copy';
import { readTriggering } from '../jenkins/job-facts';
import { parseXml } from '../jenkins/xml';
import { Database } from '../platform/database';
import { Secrets } from '../platform/secrets';
import type { Sql } from '../platform/sql';
import { JobVersion } from './job.entities';
import { VersionCache } from './version-cache';

/** Reads job versions, which are asked for at every step of every build. */
@Injectable()
export class JobVersions {
  private readonly cache = new VersionCache();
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
    const version = await this.read(id, sql);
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
  async read(id: number, sql: Sql): Promise<JobVersion> {
    const version = await sql.manager.findOneByOrFail(JobVersion, { id });
    // Stored facts may lack these.
    if (!version.facts.triggers) Object.assign(version.facts, readTriggering(parseXml(await this.configXml(id, sql))));
    return version;
  }

  /** As it was saved, secrets included. */
  async configXml(id: number, sql: Sql = this.database): Promise<string> {
    const { configXml } = await sql.manager.findOneOrFail(JobVersion, {
      select: { id: true, configXml: true },
      where: { id },
    });
    return this.secrets.open(configXml);
  }

  /** For showing. */
  async hiddenXml(id: number): Promise<string> {
    return hideSecrets(await this.configXml(id), (await this.get(id)).policy.secretParameters);
  }

  async learn(version: JobVersion, learned: Declared): Promise<void> {
    if (isDeepStrictEqual(version.learned, learned)) return;
    await this.database.manager.update(JobVersion, { id: version.id }, { learned });
    this.events.emit('job.changed', { jobId: version.jobId });
  }

  /** Adds the types that reading its Jenkinsfile has shown to what its runs have. */
  async learnTypes(id: number, types: Declared['parameters']): Promise<void> {
    const version = await this.get(id);
    const learned = version.learned ?? {
      parameters: {},
      choices: {},
      serial: false,
      rewrites: version.facts.mayRewrite,
    };
    await this.learn(version, { ...learned, parameters: { ...learned.parameters, ...types } });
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
