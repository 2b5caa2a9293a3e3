import { Injectable } from '@nestjs/common';
import { askHistory } from '../../execution/history/history-route';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { hasFeature } from '../../fleet/hook/hook-features';
import { Problem } from '../../gateway/http/problem';
import { warmUpName } from '../../jenkins/job-xml/copy/checkout-jobs';
import { PLACEHOLDER_VERSION } from '../../jenkins/job-xml/copy/history-jobs';
import { type OwnershipStamp, readStamp } from '../../jenkins/job-xml/copy/ownership-stamp';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { JobEditor } from '../../jobs/job-editor';
import type { Job } from '../../jobs/job.entity';
import { JobsRepository } from '../../jobs/jobs.repository';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import { Installation } from '../../platform/database/installation';
import { NO_TENANT } from '../../platform/threads/threaded-module';
import type { CopyPage, ReleaseBody, ReleasedDto } from './import.dto';
import { type ImportedJob, ImportQueries } from './import.queries';
import { ImportsService } from './imports.service';
import { JobImportRepository } from './job-import.repository';

const FIRED_ELSEWHERE =
  'Its triggers are off here, so its source or a controller released before may be firing them. If none does, enable it there.';

/** Turns our copies on a controller into plain jobs. Their builds and workspaces stay. */
@Injectable()
export class CopyReleaser {
  constructor(
    private readonly fleet: FleetService,
    private readonly imports: ImportsService,
    private readonly queries: ImportQueries,
    private readonly importRepository: JobImportRepository,
    private readonly versions: JobVersionsService,
    private readonly editor: JobEditor,
    private readonly jobsRepository: JobsRepository,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
  ) {}

  async listCopies(controller: Controller): Promise<CopyPage> {
    const items = (await this.fleet.client(controller).items.all()).flatMap(({ name, description, isFolder }) => {
      const stamp = isFolder ? null : readStamp(description, name);
      return stamp?.installationId === this.installation.id ? { name, adopted: Boolean(stamp.adopted) } : [];
    });
    return { items, nextCursor: null };
  }

  /** Also returns the job's tenant, if the copy was turned into a plain job. */
  async release(
    controller: Controller,
    { job: name, enable }: ReleaseBody,
  ): Promise<ReleasedDto & { tenant?: string }> {
    const client = this.fleet.client(controller);
    const { jobs, items } = client;
    const xml = await jobs.config(name);
    const stamp = xml === null ? null : (await readLiveJob(NO_TENANT, xml, name)).stamp;
    if (stamp?.installationId !== this.installation.id) return { name, outcome: 'plain', warning: null };
    const job = await this.jobsRepository.findById(stamp.jobId);
    await this.checkIdle(controller, name, stamp, job);
    if (name === warmUpName(name, stamp.jobId) || stamp.versionId === PLACEHOLDER_VERSION) {
      await jobs.delete(name);
      return { name, outcome: 'deleted', warning: null };
    }
    if (!job) {
      const why = 'is the copy of a job that was saved after the backup that the database came from';
      throw new Problem(409, 'unknown_copy', `"${name}" ${why}. Delete it on ${controller.name}, or edit it there.`);
    }
    // A copy that a renamed or deleted job left behind must never be enabled.
    const current = job.nameKey === jobNameKey(name);
    const wanted = enable && current && !job.disabled;
    const enabled = wanted && job.triggersSince !== null;
    const imported = stamp.adopted ? await this.queries.findByJobId(job.id) : undefined;
    const manualStep = current ? await items.raiseNextBuildNumber(name, job.nextNumber) : null;
    const plain = await jobXmlThreads.run(job.tenant, 'plainJob', await this.xmlToRestore(job, imported), !enabled);
    // A Pipeline polls its SCM from its last success, which it can't if that is a stub.
    if (hasFeature(controller, 'history')) await askHistory(client, { job: name, jobId: job.id, clear: true });
    if (enabled) await this.editor.setTriggers(job.tenant, job.name, false);
    await jobs.update(name, plain);
    if (imported)
      await this.imports.change(imported, {
        adoptedBy: null,
        original: null,
        ...(enabled && { stage: 'imported' }),
      });
    const warning = [wanted && !enabled && FIRED_ELSEWHERE, manualStep].filter(Boolean).join(' ') || null;
    return { name, outcome: enabled ? 'enabled' : 'disabled', warning, tenant: job.tenant };
  }

  private async checkIdle(
    controller: Controller,
    name: string,
    { jobId }: OwnershipStamp,
    job: Job | null,
  ): Promise<void> {
    const active = await this.queries.isJobActiveOn(controller.id, jobId);
    const mayStart = !controller.drained && job?.nameKey === jobNameKey(name) && !job.disabled;
    if (active || mayStart)
      throw new Problem(
        409,
        'in_use',
        `"${name}" has or may get builds on ${controller.name}. Drain it, and wait for them.`,
      );
  }

  /**
   * An adopted job gets its original back while a cut-over is undone, or if it was never edited here. Any other gets
   * our config.xml.
   */
  private async xmlToRestore(job: Job, imported?: ImportedJob): Promise<string> {
    const xml = await this.versions.configXml(job.versionId);
    const original =
      imported &&
      (imported.stage === 'returning' ||
        (await jobXmlThreads.run(job.tenant, 'settingsDigestOf', xml)) === imported.digest) &&
      (await this.importRepository.findEncryptedOriginal(imported.jobId));
    return original ? this.secrets.decrypt(original) : xml;
  }
}
