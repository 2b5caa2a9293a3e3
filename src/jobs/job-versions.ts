import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import type { Declared } from '../jenkins/job-copy';
import { readTriggering } from '../jenkins/job-facts';
import { parseXml } from '../jenkins/xml';
import { Database } from '../platform/database';
import { Secrets } from '../platform/secrets';
import type { Sql } from '../platform/sql';
import { JobVersion } from './job.entities';

const MAX_CACHED = 20_000;

/** Reads job versions, which are asked for at every step of every build. */
@Injectable()
export class JobVersions {
  private cache = new Map<number, JobVersion>();

  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
  ) {
    // A new map, so that a read which is under way can't put an old row into it.
    events.on(
      'job.changed',
      ({ jobId }) => (this.cache = new Map([...this.cache].filter(([, version]) => version.jobId !== jobId))),
    );
    events.on('relay.resumed', () => (this.cache = new Map()));
  }

  async get(id: number, sql: Sql = this.database): Promise<JobVersion> {
    const { cache } = this;
    const version = cache.get(id) ?? (await this.read(id, sql));
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(id, version);
    return version;
  }

  /** Past the cache, for a transaction that may have written the row. */
  async read(id: number, sql: Sql): Promise<JobVersion> {
    const version = await sql.manager.findOneByOrFail(JobVersion, { id });
    // An earlier release stored the facts without these.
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

  async learn(version: JobVersion, learned: Declared): Promise<void> {
    if (isDeepStrictEqual(version.learned, learned)) return;
    await this.database.manager.update(JobVersion, { id: version.id }, { learned });
    this.events.emit('job.changed', { jobId: version.jobId });
  }
}
