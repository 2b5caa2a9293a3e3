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
import type { MoveDto, MovePage, CutoverStage } from './import.dto';

/** An imported job. `name` is the one at the source, and `job` the one here. */
export interface ImportedJob {
  jobId: number;
  tenant: string;
  name: string;
  nameKey: string;
  source: string;
  digest: string;
  stage: CutoverStage;
  staysDisabled: boolean;
  adoptedBy: string | null;
  changedAt: Date;
  job: string;
  versionId: number;
  disabled: boolean;
  nextNumber: number;
}

type Changes = Partial<Pick<ImportedJob, 'stage' | 'staysDisabled' | 'adoptedBy'>> & { original?: string | null };

const SELECT = `SELECT m.jobId, m.tenant, m.name, m.nameKey, m.source, m.digest, m.stage, m.staysDisabled, m.adoptedBy,
    m.changedAt, j.name AS job, j.versionId, j.disabled, j.nextNumber
  FROM moves m STRAIGHT_JOIN jobs j ON j.id = m.jobId AND j.deletedAt IS NULL`;

const show = ({ name, job, source, stage, staysDisabled, adoptedBy, nextNumber, changedAt }: ImportedJob) => ({
  name,
  job,
  source,
  stage,
  staysDisabled: Boolean(staysDisabled),
  adoptedBy,
  nextBuildNumber: nextNumber,
  changedAt: changedAt.toISOString(),
});

/** Where each imported job came from, and how far its cut-over is. */
@Injectable()
export class ImportsService {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
    private readonly clock: Clock,
  ) {}

  async named(tenant: string, name: string): Promise<ImportedJob | undefined> {
    return (
      await this.database.rows<ImportedJob>(`${SELECT} WHERE m.tenant = ? AND m.nameKey = ?`, [
        tenant,
        jobNameKey(name),
      ])
    )[0];
  }

  async ofJob(jobId: number): Promise<ImportedJob | undefined> {
    return (await this.database.rows<ImportedJob>(`${SELECT} WHERE m.jobId = ?`, [jobId]))[0];
  }

  async find(tenant: string, name: string): Promise<ImportedJob> {
    const move = await this.named(tenant, name);
    if (!move) throw Problem.notFound(`imported job "${name}"`);
    return move;
  }

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<MovePage> {
    const moves = await this.database.rows<ImportedJob>(
      `${SELECT} WHERE m.tenant = ? AND m.nameKey > ? ORDER BY m.nameKey LIMIT ?`,
      [tenant, cursor, limit + 1],
    );
    return pageOf(moves, limit, ({ nameKey }) => nameKey, show);
  }

  async get(tenant: string, name: string): Promise<MoveDto> {
    const move = await this.find(tenant, name);
    // One statement, so that a build on its way from one state to the next is seen in one of them.
    const open = await this.database.rows<{ status: string }>(
      `SELECT status FROM builds WHERE jobId = ? AND status IN ('queued', 'starting', 'running')
       UNION SELECT 'queued' FROM downstream_due WHERE jobId = ?`,
      [move.jobId, move.jobId],
    );
    return {
      ...show(move),
      waiting: open.some(({ status }) => status === 'queued'),
      running: open.some(({ status }) => status !== 'queued'),
      edited:
        (await readConfigForRequest(tenant, 'essenceOf', await this.versions.configXml(move.versionId))) !==
        move.digest,
    };
  }

  /** Notes an import. A deleted job's row makes way. */
  async record(
    tx: Transaction,
    move: Pick<ImportedJob, 'jobId' | 'tenant' | 'name' | 'source' | 'digest'>,
  ): Promise<void> {
    const { jobId, source, digest } = move;
    const changedAt = this.clock.now();
    if (await tx.update('moves', { source, digest, changedAt }, 'jobId = ?', [jobId])) return;
    const nameKey = jobNameKey(move.name);
    await tx.execute('DELETE FROM moves WHERE tenant = ? AND nameKey = ?', [move.tenant, nameKey]);
    await tx.insert('moves', [{ ...move, nameKey, stage: 'imported', staysDisabled: false, changedAt }]);
  }

  /** Fails if its stage has changed since it was read. */
  async change({ jobId, name, stage }: ImportedJob, changes: Changes, sql: Sql = this.database): Promise<void> {
    const row = { ...changes, changedAt: this.clock.now() };
    if (!(await sql.update('moves', row, 'jobId = ? AND stage = ?', [jobId, stage])))
      throw new Problem(409, 'wrong_stage', `Someone else is moving "${name}" too. Try again when they are done.`);
  }

  /** Sealed. */
  async original({ jobId }: ImportedJob): Promise<string | null> {
    const [row] = await this.database.rows<{ original: string | null }>('SELECT original FROM moves WHERE jobId = ?', [
      jobId,
    ]);
    return row?.original ?? null;
  }
}
