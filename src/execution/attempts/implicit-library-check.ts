import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import type { PollResult } from '../../health/poll-observer';
import { usesOfUnreadCode } from '../../jenkins/job-xml/facts/hook-uses';
import type { Checkouts } from '../../jenkins/client/checkouts';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import { NO_HOOK, whyFeatureIsMissing } from '../../jobs/feature-fit';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsRepository } from '../../jobs/versions/job-versions.repository';
import { quoted } from '../../platform/text/words';

/**
 * An implicit library is in no script, so only a run shows it. It may have called a step that needs the hook. If the run
 * had none, its result can't be trusted, and the job's later builds go by what has been learned.
 */
@Injectable()
export class ImplicitLibraryCheck {
  constructor(
    private readonly versions: JobVersionsRepository,
    private readonly events: EventCenter,
  ) {}

  /** Why the build is to end as `error`, or null. */
  async failureOf(
    { client, controller }: PollResult,
    version: JobVersion,
    ref: ExecutionRef,
    { libraries, hasHookLibrary }: Checkouts,
  ): Promise<string | null> {
    if (libraries.length === 0 || hasHookLibrary || version.policy.uses.ignore.includes(NO_HOOK)) return null;
    const [library = ''] = await client.executions.libraries(ref);
    const hook = usesOfUnreadCode(`loads the library ${quoted(library)}, which the scheduler can't read`);
    const learned = { ...version, facts: { ...version.facts, hook } };
    await this.versions.completeFacts(version.id, learned.facts);
    this.events.emit('job.changed', { jobId: version.jobId });
    const why =
      whyFeatureIsMissing(controller, learned) ??
      `had no hook when the build began. It ${hook.because}. Build it again`;
    return `${controller.name} ${why}`;
  }
}
