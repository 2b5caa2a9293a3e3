import { Injectable } from '@nestjs/common';
import { DiscardRulesService, type ExtendedRule } from '../../builds/artifacts/discarding/discard-rules.service';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { JobSync } from './job-sync';

/**
 * A copy is pushed only for a build, but Jenkins applies the copy's build discarder every hour. So when a job is saved to
 * keep its artifacts for longer, this raises the discarder's days in its copies on all controllers.
 */
@Injectable()
export class DiscarderUpdater {
  /** The pairs of controller and job version that are up to date. */
  private readonly updated = new PerTerm(() => new Set<string>());
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly discardRules: DiscardRulesService,
    private readonly fleet: FleetService,
    private readonly versions: JobVersionsService,
    private readonly jobSync: JobSync,
    private readonly installation: Installation,
  ) {
    const options = { name: "updating copies' discarders", item: 'job', everyMs: 60_000 };
    this.loop = loops.onLeader(options, (term) => this.runOnce(term));
  }

  private async runOnce(term: Term): Promise<void> {
    const extended = await this.discardRules.recentlyExtended();
    const controllers = (await this.fleet.all()).filter(({ state, approved }) => state === 'up' && approved);
    await Promise.all(controllers.map((controller) => this.updateOn(term, controller, extended)));
  }

  private async updateOn(term: Term, controller: Controller, extended: ExtendedRule[]): Promise<void> {
    const installationId = this.installation.id;
    const updated = this.updated.of(term);
    for (const { job, jobId, versionId, days } of extended) {
      const key = `${controller.id}/${versionId}`;
      if (updated.has(key) || !term.working) continue;
      const client = this.fleet.client(controller);
      const copy = { controllerId: controller.id, job, jobId };
      try {
        await this.jobSync.exclusively(term, copy, async () => {
          await this.jobSync.waitForLastRunToBegin(term, client, copy);
          const xml = await client.jobs.config(job);
          const tenant = await this.versions.tenantOf(jobId);
          const live = xml?.includes(installationId) ? await readLiveJob(tenant, xml, job) : undefined;
          const isOurs = live?.stamp?.installationId === installationId && live.stamp.jobId === jobId;
          const raised = isOurs && (await jobXmlThreads.run(tenant, 'withRaisedDays', live.xml, days));
          if (raised) await client.jobs.update(job, raised);
        });
        updated.add(key);
      } catch (error) {
        // The next sweep tries again.
        if (!(error instanceof JenkinsError)) this.loop.failed({ id: job }, error);
      }
    }
  }
}
