import { Injectable } from '@nestjs/common';
import { In, LessThan } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { JobVersion } from './job-version.entity';

/** The table `job_versions`. Most readers use the cache in `JobVersionsService`. */
@Injectable()
export class JobVersionsRepository {
  constructor(private readonly database: Database) {}

  getById(id: number, sql: Sql = this.database): Promise<JobVersion> {
    return sql.manager.findOneByOrFail(JobVersion, { id });
  }

  findByIds(ids: number[]): Promise<JobVersion[]> {
    return this.database.manager.findBy(JobVersion, { id: In(ids) });
  }

  findByNumber(jobId: number, number: number): Promise<JobVersion | null> {
    return this.database.manager.findOneBy(JobVersion, { jobId, number });
  }

  /** Newest first. */
  pageBefore(jobId: number, number: number, take: number): Promise<JobVersion[]> {
    return this.database.manager.find(JobVersion, {
      where: { jobId, number: LessThan(number) },
      order: { number: 'DESC' },
      take,
    });
  }

  async encryptedConfigXml(id: number): Promise<string> {
    const select = { id: true, configXml: true };
    return (await this.database.manager.findOneOrFail(JobVersion, { select, where: { id } })).configXml;
  }

  /** Returns the new version's id. */
  insert(tx: Transaction, version: Omit<JobVersion, 'id' | 'factsIncomplete'>): Promise<number> {
    return tx.insertMany(JobVersion, [version]);
  }

  async idsWithIncompleteFacts(): Promise<number[]> {
    const versions = await this.database.manager.find(JobVersion, {
      select: { id: true },
      where: { factsIncomplete: true },
    });
    return versions.map(({ id }) => id);
  }

  async completeFacts(id: number, facts: JobVersion['facts']): Promise<void> {
    await this.database.manager.update(JobVersion, { id }, { facts, factsIncomplete: false });
  }

  async setLearned(
    sql: Sql,
    id: number,
    learned: Pick<JobVersion, 'learned'> | Pick<JobVersion, 'learnedTriggers'>,
  ): Promise<void> {
    await sql.manager.update(JobVersion, { id }, learned);
  }
}
