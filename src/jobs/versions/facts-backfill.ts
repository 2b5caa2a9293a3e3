import { Injectable, type OnModuleInit } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { Log } from '../../platform/logging/log';
import { isItemFault } from '../../platform/loops/item-fault';
import { JobVersionsRepository } from './job-versions.repository';
import { JobVersionsService } from './job-versions.service';

/**
 * The part of a migration that SQL can't do: before the instance listens, adds facts that must be read from an
 * encrypted `config.xml`.
 */
@Injectable()
export class FactsBackfill implements OnModuleInit {
  constructor(
    private readonly repository: JobVersionsRepository,
    private readonly versions: JobVersionsService,
    private readonly events: EventCenter,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    for (const id of await this.repository.idsWithIncompleteFacts()) {
      // One damaged version must not keep the instance from starting. The next start tries it again.
      await this.complete(id).catch((error: unknown) => {
        if (!isItemFault(error)) throw error;
        this.log.error("a job version's facts could not be read", error, { versionId: id });
      });
    }
  }

  private async complete(id: number): Promise<void> {
    const { jobId, facts } = await this.repository.getById(id);
    const tenant = await this.versions.tenantOf(jobId);
    const added = await jobXmlThreads.run(tenant, 'laterFactsOf', await this.versions.configXml(id));
    await this.repository.completeFacts(id, { ...facts, ...added });
    this.events.emit('job.changed', { jobId });
  }
}
