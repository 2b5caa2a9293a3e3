import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { EventCenter } from '../../events/event-center';
import {
  type Controller,
  servesTenant,
  adviceForUnservedTenant,
  whyTenantIsNotServed,
} from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { triggerTokenOf } from '../../jobs/trigger-token';
import { Database } from '../../platform/database/database';
import { Installation } from '../../platform/database/installation';
import { Secrets } from '../../platform/crypto/secrets';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import { type ImportedJob, ImportsService } from './imports.service';

/** Makes a controller's own job the copy of the job that was imported from it. Its builds and workspaces stay. */
@Injectable()
export class JobAdopter {
  constructor(
    private readonly fleet: FleetService,
    private readonly importsService: ImportsService,
    private readonly versions: JobVersionsService,
    private readonly records: JobStatsService,
    private readonly database: Database,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
    private readonly events: EventCenter,
  ) {}

  async adopt(controller: Controller, move: ImportedJob): Promise<void> {
    const { jobId, name, versionId, tenant } = move;
    const refuse = (why: string) =>
      new Problem(409, 'not_adoptable', `"${name}" can't be adopted on ${controller.name}: ${why}.`);
    if (move.stage !== 'leaving' && move.stage !== 'moved') throw refuse('it has not been cut over');
    if (jobNameKey(move.job) !== move.nameKey) throw refuse(`it was renamed to "${move.job}" here`);
    if (move.adoptedBy && move.adoptedBy !== controller.name) throw refuse(`it was adopted on ${move.adoptedBy}`);
    if (!servesTenant(controller, move.tenant))
      throw refuse(
        `that controller ${whyTenantIsNotServed(controller)}; an operator ${adviceForUnservedTenant([controller], move.tenant)}`,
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
      if (waiting.has(move.nameKey) || running.has(move.nameKey)) throw refuse('it still has a build there');
      const { rootTag } = await jobXmlThreads.run(tenant, 'settingsOf', configXml);
      if (live.rootTag !== rootTag) throw refuse('the job there is of another kind');
      // First, so that the original is never without a home.
      await this.database.transaction(async (tx) =>
        this.importsService.change(
          move,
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
    await this.welcome(controller, move);
  }

  /** Has its next build go to its workspace, and forgets that a trial build was turned away there. */
  private async welcome(controller: Controller, { jobId, job, versionId }: ImportedJob): Promise<void> {
    const number = (await this.fleet.client(controller).items.jobState(job))?.lastBuild;
    const controllerId = controller.id;
    await this.database.transaction(async (tx) => {
      await tx.execute('DELETE FROM holds WHERE controllerId = ? AND versionId = ?', [controllerId, versionId]);
      if (number) await this.records.addWorkspace(tx, { jobId, job, controllerId, workspace: 1 }, { job, number });
    });
    this.fleet.announceChange(controllerId);
    this.events.emit('workspace.changed', { jobId });
  }
}
