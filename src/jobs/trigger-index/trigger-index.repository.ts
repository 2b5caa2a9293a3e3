import { Injectable } from '@nestjs/common';
import { In, Not } from 'typeorm';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { JobLink, type LinkEnd, OPPOSITE_END } from './job-link.entity';
import { JobTimer } from './job-timer.entity';
import { TriggerProblem } from './trigger-problem.entity';
import { WatchedRepository } from './watched-repository.entity';

/** The tables by which ticks, pushes and upstream builds find their jobs, and the problems with jobs' triggers. */
@Injectable()
export class TriggerIndexRepository {
  /** A row whose digest is unchanged stays as it is, with its `since` and its `buildId`. */
  async replaceTimers(tx: Transaction, timer: Omit<JobTimer, 'buildId'>): Promise<void> {
    await tx.manager.delete(JobTimer, { jobId: timer.jobId, digest: Not(timer.digest) });
    if (timer.specs.length > 0) await tx.upsert(JobTimer, [timer], 'jobId = jobId');
  }

  async setTimerBuild(tx: Transaction, jobId: number, buildId: number): Promise<void> {
    await tx.manager.update(JobTimer, { jobId }, { buildId });
  }

  async replaceRepositories(tx: Transaction, jobId: number, digests: string[]): Promise<void> {
    await tx.manager.delete(WatchedRepository, { jobId });
    await tx.insertMany(
      WatchedRepository,
      [...new Set(digests)].map((repository) => ({ repository, jobId })),
    );
  }

  async replaceLinks(tx: Transaction, holderId: number, links: Omit<JobLink, 'id'>[]): Promise<void> {
    await tx.manager.delete(JobLink, { holderId });
    await tx.insertMany(JobLink, links);
  }

  /** A UNION, so that each of the two keys has its index used. */
  linksNaming(tx: Transaction, keys: string[]): Promise<JobLink[]> {
    return tx.rows(
      'SELECT * FROM job_links WHERE firstKey IN (?) UNION SELECT * FROM job_links WHERE fallbackKey IN (?)',
      [keys, keys],
    );
  }

  async setNamedJob(tx: Transaction, { id, named }: JobLink, jobId: number | null): Promise<void> {
    await tx.manager.update(JobLink, { id }, { [`${named}Id`]: jobId });
  }

  /** The links that lead from these jobs in one direction. The index is named, as the list of jobs can be long. */
  linksFrom(sql: Sql, jobIds: number[], towards: LinkEnd): Promise<{ near: number; far: number | null }[]> {
    const from = OPPOSITE_END[towards];
    return sql.rows(
      `SELECT ${from}Id AS near, ${towards}Id AS far FROM job_links FORCE INDEX (by_${from}) WHERE ${from}Id IN (?)`,
      [jobIds],
    );
  }

  /** Replaces the job's problem of that kind. */
  async saveProblem(sql: Sql, problem: TriggerProblem): Promise<void> {
    await sql.manager.upsert(TriggerProblem, problem, ['jobId', 'kind']);
  }

  async clearProblems(sql: Sql, jobIds: number[], kind: TriggerProblem['kind']): Promise<void> {
    if (jobIds.length > 0) await sql.manager.delete(TriggerProblem, { jobId: In(jobIds), kind });
  }
}
