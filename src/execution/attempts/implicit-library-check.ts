import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import type { PollResult } from '../../health/poll-observer';
import { HOOK_LIBRARY } from '../../jenkins/client/hook-parts';
import { usesOfUnreadCode } from '../../jenkins/job-xml/facts/hook-uses';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import { whyFeatureIsMissing } from '../../jobs/feature-fit';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsRepository } from '../../jobs/versions/job-versions.repository';
import { quoted } from '../../platform/text/words';

/**
 * An implicit library is in no script, so only a run shows it. It may have called a step that needs the hook. Where that is
 * missing, the run's result can't be trusted, and the job's later builds go by what has been learned.
 */
@Injectable()
export class ImplicitLibraryCheck {
  constructor(
    private readonly versions: JobVersionsRepository,
    private readonly events: EventCenter,
  ) {}

  /** Why the build is to end as `error`, or null. */
  async failureOf({ client, controller }: PollResult, version: JobVersion, ref: ExecutionRef): Promise<string | null> {
    const loading = (name: string) => {
      const hook = usesOfUnreadCode(`loads the library ${quoted(name)}, which the scheduler can't read`);
      return { ...version, facts: { ...version.facts, hook } };
    };
    if (version.facts.kind !== 'pipeline' || !whyFeatureIsMissing(controller, loading(''))) return null;
    const libraries = await client.executions.libraries(ref);
    const [library] = libraries;
    // A run that began with the hook's library keeps our steps, and its guard, when the hook goes.
    if (library === undefined || libraries.includes(HOOK_LIBRARY.name)) return null;
    await this.versions.completeFacts(version.id, loading(library).facts);
    this.events.emit('job.changed', { jobId: version.jobId });
    return `${controller.name} ${whyFeatureIsMissing(controller, loading(library))}`;
  }
}
