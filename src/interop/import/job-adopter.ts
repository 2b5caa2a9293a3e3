import { Injectable } from '@nestjs/common';
import { BuildRecordsRepository } from '../../builds/history/build-records.repository';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { EventCenter } from '../../events/event-center';
import { BackoffsRepository } from '../../fleet/controllers/backoffs.repository';
import {
  adviceForUnservedTenant,
  type Controller,
  servesTenant,
  whyTenantIsNotServed,
} from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Problem } from '../../gateway/http/problem';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { triggerTokenOf } from '../../jobs/trigger-token';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import { Installation } from '../../platform/database/installation';
import type { ImportedJob } from './import.queries';
import { ImportsService } from './imports.service';

/** Turns a controller's own job into our copy of the job that was imported from it. Its builds and workspaces stay. */
@Injectable()
export class JobAdopter {
  constructor(
    private readonly fleet: FleetService,
    private readonly imports: ImportsService,
    private readonly versions: JobVersionsService,
    private readonly jobStats: JobStatsService,
    private readonly records: BuildRecordsRepository,
    private readonly backoffs: BackoffsRepository,
    private readonly database: Database,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
    private readonly events: EventCenter,
  ) {}

  async adopt(controller: Controller, imported: ImportedJob): Promise<void> {
    const { jobId, name, versionId, tenant } = imported;
    const refuse = (why: string) =>
      new Problem(409, 'not_adoptable', `"${name}" can't be adopted on ${controller.name}: ${why}.`);
    if (imported.stage !== 'leaving' && imported.stage !== 'moved') throw refuse('it has not been cut over');
    if (jobNameKey(imported.job) !== imported.nameKey) throw refuse(`it was renamed to "${imported.job}" here`);
    if (imported.adoptedBy && imported.adoptedBy !== controller.name)
      throw refuse(`it was adopted on ${imported.adoptedBy}`);
    if (!servesTenant(controller, imported.tenant))
      throw refuse(
        `that controller ${whyTenantIsNotServed(controller)}; an operator ${adviceForUnservedTenant([controller], imported.tenant)}`,
      );

    const client = this.fleet.client(controller);
    const xml = await client.jobs.config(name);
    if (xml === null) throw refuse('that controller has no such job');
    const live = await readLiveJob(tenant, xml, name);
    const { stamp } = live;
    if (stamp && !(stamp.adopted && stamp.installationId === this.installation.id && stamp.jobId === jobId))
      throw refuse("the job there is a scheduler's copy, and not the original");
    if (!stamp) {
      const configXml = await this.versions.configXml(versionId);
      const { waiting, running } = await client.items.activity();
      if (!live.disabled) throw refuse('it is enabled there, so the cut-over was not from that Jenkins');
      if (waiting.has(imported.nameKey) || running.has(imported.nameKey)) throw refuse('it still has a build there');
      const { rootTag } = await jobXmlThreads.run(tenant, 'settingsOf', configXml);
      if (live.rootTag !== rootTag) throw refuse('the job there is of another kind');
      // The original is stored before it is overwritten on the controller, so that it can't be lost.
      await this.database.transaction(async (tx) =>
        this.imports.change(
          imported,
          { original: await this.secrets.encrypt(tx, xml), adoptedBy: controller.name },
          tx,
        ),
      );
      const recipe = {
        configXml,
        stamp: { installationId: this.installation.id, jobId, versionId, name, adopted: true },
        triggerToken: triggerTokenOf(this.secrets, jobId),
        declare: {},
        mayRerun: false,
      };
      await client.jobs.update(name, await jobXmlThreads.run(tenant, 'makeCopy', recipe));
    }
    await this.preferForNextBuild(controller, imported);
  }

  /**
   * Records the job's workspace on the controller, so that its next build goes there, and clears the backoff that a
   * trial build may have caused there.
   */
  private async preferForNextBuild(controller: Controller, { jobId, job, versionId }: ImportedJob): Promise<void> {
    const number = (await this.fleet.client(controller).items.jobState(job))?.lastBuild;
    const controllerId = controller.id;
    await this.database.transaction(async (tx) => {
      await this.backoffs.deleteOfVersion(tx, controllerId, versionId);
      await this.records.setAdopter(tx, jobId, controller.name);
      if (number) await this.jobStats.addWorkspace(tx, { jobId, job, controllerId, workspace: 1 }, { job, number });
    });
    this.fleet.announceChange(controllerId);
    this.events.emit('workspace.changed', { jobId });
  }
}
