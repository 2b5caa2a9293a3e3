import { Injectable } from '@nestjs/common';
import type { Attempt } from '../builds/rows';
import type { PastExecution } from '../jenkins/history-calls';
import type { JenkinsClient } from '../jenkins/jenkins-client';
import { parentOf } from '../jenkins/job-name';
import type { LiveJob } from '../jenkins/live-job';
import type { Stamp } from '../jenkins/stamp';
import { JobVersions } from '../jobs/job-versions';
import type { Term } from '../platform/leadership/term';
import { configs } from '../workers/configs';
import { type Traced, UnstoredArtifacts } from './unstored-artifacts';

/** Frees a name on a controller that the copy of a deleted or renamed job still has. */
@Injectable()
export class FormerCopies {
  constructor(
    private readonly unstored: UnstoredArtifacts,
    private readonly versions: JobVersions,
  ) {}

  /** The copy is deleted, unless it holds what must be kept. Then it is renamed, and left to the clean-ups. */
  async vacate(term: Term, client: JenkinsClient, { id, job, jobId }: Attempt, { xml, stamp }: LiveJob): Promise<void> {
    const executions = await client.history.executions(job);
    const attempts = await this.unstored.attemptsOf(executions);
    if (!(await this.mustKeepAny(executions, attempts))) return client.jobs.delete(job);

    const leaf = `jsched-former-${id}`;
    const name = parentOf(job) ? `${parentOf(job)}/${leaf}` : leaf;
    const renamed = await configs.run(await this.versions.tenantOf(jobId), 'restamped', xml, {
      ...(stamp as Stamp),
      name,
    });
    // First, as an interruption then leaves the copy under its old name, where the next try finds it.
    const ids = [...attempts.values()].map((attempt) => attempt.id);
    await term.transaction((tx) => tx.update('attempts', { job: name }, 'id IN (?)', [[0, ...ids]]));
    await client.history.renameJob(job, leaf);
    await client.jobs.update(name, renamed);
  }

  private async mustKeepAny(executions: PastExecution[], attempts: Map<number, Traced>): Promise<boolean> {
    for (const execution of executions) {
      const attempt = attempts.get(execution.number);
      if (execution.keepLog || attempt?.keepForever || (await this.unstored.existIn(execution, attempt))) return true;
    }
    return false;
  }
}
