import { Injectable } from '@nestjs/common';
import type { PastExecution } from '../../jenkins/client/history-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { LiveJob } from '../../jenkins/job-xml/copy/live-job';
import type { OwnershipStamp } from '../../jenkins/job-xml/copy/ownership-stamp';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { parentFolderOf } from '../../jenkins/syntax/job-name';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Term } from '../../platform/leadership/term';
import type { Attempt } from '../lifecycle/attempt.entity';
import { AttemptsRepository } from '../lifecycle/attempts.repository';
import type { AttemptWithArtifacts } from './artifacts.queries';
import { UnstoredArtifacts } from './unstored-artifacts';

/** Frees a name on a controller that the copy of a deleted or renamed job still has. */
@Injectable()
export class FormerCopyRemover {
  constructor(
    private readonly unstored: UnstoredArtifacts,
    private readonly attempts: AttemptsRepository,
    private readonly versions: JobVersionsService,
  ) {}

  /** The copy is deleted, unless it holds what must be kept. Then it is renamed, and left to the clean-ups. */
  async freeName(
    term: Term,
    client: JenkinsClient,
    { id, job, jobId }: Pick<Attempt, 'id' | 'job' | 'jobId'>,
    { xml, stamp }: LiveJob,
  ): Promise<void> {
    const executions = await client.history.executions(job);
    const attempts = await this.unstored.attemptsOf(executions);
    if (!(await this.mustKeepAny(executions, attempts))) return client.jobs.delete(job);

    const leaf = `jsched-former-${id}`;
    const name = parentFolderOf(job) ? `${parentFolderOf(job)}/${leaf}` : leaf;
    const renamed = await jobXmlThreads.run(await this.versions.tenantOf(jobId), 'restamped', xml, {
      ...(stamp as OwnershipStamp),
      name,
    });
    // The new name is stored first, as an interruption then leaves the copy under its old name, where the next try
    // finds it.
    const ids = [...attempts.values()].map((attempt) => attempt.id);
    await term.transaction((tx) => this.attempts.setCopyName(tx, ids, name));
    await client.history.renameJob(job, leaf);
    await client.jobs.update(name, renamed);
  }

  private async mustKeepAny(
    executions: PastExecution[],
    attempts: Map<number, AttemptWithArtifacts>,
  ): Promise<boolean> {
    for (const execution of executions) {
      const attempt = attempts.get(execution.number);
      if (execution.keepLog || attempt?.keepForever || (await this.unstored.existIn(execution, attempt))) return true;
    }
    return false;
  }
}
