import { Injectable } from '@nestjs/common';
import { In, MoreThan } from 'typeorm';
import { jobNameKey } from '../jenkins/syntax/job-name';
import { Database } from '../platform/database/database';
import type { Sql } from '../platform/database/sql';
import type { Transaction } from '../platform/database/transaction';
import { groupBy } from '../platform/util/group-by';
import { Job } from './job.entity';

/** The table `jobs`. A search by id finds deleted jobs too, and a search by name doesn't. */
@Injectable()
export class JobsRepository {
  constructor(private readonly database: Database) {}

  findByName(tenant: string, name: string, sql: Sql = this.database): Promise<Job | null> {
    return sql.manager.findOneBy(Job, { tenant, nameKey: jobNameKey(name) });
  }

  /** In any tenant. */
  findByNames(names: string[], sql: Sql = this.database): Promise<Job[]> {
    return sql.manager.findBy(Job, { nameKey: In([...new Set(names.map(jobNameKey))]) });
  }

  findById(id: number, sql: Sql = this.database): Promise<Job | null> {
    return sql.manager.findOneBy(Job, { id });
  }

  getById(id: number, sql: Sql = this.database): Promise<Job> {
    return sql.manager.findOneByOrFail(Job, { id });
  }

  findByIds(ids: number[], sql: Sql = this.database): Promise<Job[]> {
    return sql.manager.findBy(Job, { id: In(ids) });
  }

  pageAfter(tenant: string, nameKey: string, take: number): Promise<Job[]> {
    return this.database.manager.find(Job, {
      where: { tenant, nameKey: MoreThan(nameKey) },
      order: { nameKey: 'ASC' },
      take,
    });
  }

  /** A job of any tenant that has this name, has the name of one of its folders, or lies in a folder of this name. */
  async findOverlapping(sql: Sql, name: string, exceptId: number): Promise<Job | undefined> {
    const key = jobNameKey(name);
    const above = key.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));
    const [job] = await sql.entities(
      Job,
      "SELECT * FROM jobs WHERE id <> ? AND (nameKey IN (?) OR nameKey LIKE ? ESCAPE '!') LIMIT 1",
      [exceptId, above, `${key.replaceAll('_', '!_')}/%`],
    );
    return job;
  }

  async insert(tx: Transaction, job: Omit<Job, 'id'>): Promise<Job> {
    return { ...job, id: await tx.insertMany(Job, [job]) };
  }

  async update(sql: Sql, id: number, changes: Partial<Job>): Promise<void> {
    await sql.manager.update(Job, { id }, changes);
  }

  /** Locks the jobs in the order of their names, so that submissions can't deadlock. Returns them by `nameKey`. */
  async lockByNames(tx: Transaction, names: string[]): Promise<Map<string | null, Job>> {
    const jobs = await tx.entities(
      Job,
      'SELECT * FROM jobs FORCE INDEX (by_name) WHERE nameKey IN (?) ORDER BY nameKey FOR UPDATE',
      [[...new Set(names.map(jobNameKey))]],
    );
    return new Map(jobs.map((job) => [job.nameKey, job]));
  }

  /** Stores the counters of jobs that were locked and gave out build numbers. */
  async saveNumbers(tx: Transaction, jobs: Iterable<Job>): Promise<void> {
    await Promise.all([...jobs].map(({ id, nextNumber }) => tx.set(Job, id, { nextNumber })));
  }

  /** Has the job's numbering go on from `next`, unless it is past that already. */
  async raiseNumber(sql: Sql, id: number, next: number): Promise<void> {
    await sql.execute('UPDATE jobs SET nextNumber = GREATEST(nextNumber, ?) WHERE id = ?', [next, id]);
  }

  /** For made-up history, which is written without a running instance. */
  static async setNextNumber(sql: Sql, id: number, nextNumber: number): Promise<void> {
    await sql.manager.update(Job, { id }, { nextNumber });
  }

  /** Leaves `gap` build numbers of each job unused. Jobs with the same gap share a statement. */
  async skipNumbers(sql: Sql, gaps: { id: number; gap: number }[]): Promise<void> {
    for (const [gap, jobs] of groupBy(gaps, (job) => job.gap))
      await sql.manager.increment(Job, { id: In(jobs.map(({ id }) => id)) }, 'nextNumber', gap);
  }
}
