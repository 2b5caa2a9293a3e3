import type { ExtendedRule } from '../../builds/artifacts/discarding/discard-rules.service';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { Retries } from '../../platform/loops/retries';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import type { JobSync } from './job-sync';
import type { Duty } from './duty';

/**
 * A copy is pushed only for a build, but Jenkins applies its discarder every hour. So when a job is saved to keep its
 * artifacts for longer, its copies on all controllers are told at once.
 */
export class DiscarderUpdater {
  /** By controller and job version. */
  private readonly done = new Set<string>();

  constructor(
    private readonly duty: Duty,
    private readonly jobSync: JobSync,
  ) {}

  async run(retries: Retries): Promise<void> {
    const { discardRules, fleet } = this.duty;
    const extended = await discardRules.recentlyExtended();
    const controllers = (await fleet.all()).filter(({ state, approved }) => state === 'up' && approved);
    await Promise.all(controllers.map((controller) => this.updateOn(controller, extended, retries)));
  }

  private async updateOn(controller: Controller, extended: ExtendedRule[], retries: Retries): Promise<void> {
    const { fleet, installation, term, versions } = this.duty;
    for (const { job, jobId, versionId, days } of extended) {
      const key = `${controller.id}/${versionId}`;
      if (this.done.has(key) || !term.working) continue;
      const [client, place] = [fleet.client(controller), { controllerId: controller.id, job, jobId }];
      try {
        await this.jobSync.exclusively(place, async () => {
          await this.jobSync.waitForLastRunToBegin(client, place);
          const xml = await client.jobs.config(job);
          const tenant = await versions.tenantOf(jobId);
          const live = xml?.includes(installation.id) ? await readLiveJob(tenant, xml, job) : undefined;
          const isOurs = live?.stamp?.installationId === installation.id && live.stamp.jobId === jobId;
          const raised = isOurs && (await jobXmlThreads.run(tenant, 'withRaisedDays', live.xml, days));
          if (raised) await client.jobs.update(job, raised);
        });
        this.done.add(key);
      } catch (error) {
        // The next sweep tries again.
        if (!(error instanceof JenkinsError)) retries.failed({ id: job }, error);
      }
    }
  }
}
