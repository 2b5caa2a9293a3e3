import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { metadataEntries } from '../../builds/lifecycle/build-tags';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import { Database } from '../../platform/database/database';
import { CommitUnconfirmed, isDatabaseUnavailable, isDuplicate } from '../../platform/database/database-errors';
import { KB, MB, sizeOf } from '../../platform/util/sizes';
import { buildsReceivedPayload } from '../../queue/lane';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import type { Submission } from './submission';
import { type AcceptedBuild, SubmissionWriter } from './submission-writer';

const MAX_BUILDS = 500;
const MAX_BYTES = 2 * MB;
/**
 * The most that one tenant may add to a batch. However many large submissions a tenant sends, those of other tenants
 * wait for only one short commit.
 */
const TENANT_BYTES = 512 * KB;
/** Each entry of the metadata is a row of its own, which costs about as much as this much text. */
const TAG_BYTES = 200;
/** For how long a batch whose commit got no answer is tried again, to learn whether it was stored. */
const CONFIRM_MS = 3000;

interface Entry {
  submission: Submission;
  size: number;
  resolve(accepted: AcceptedBuild): void;
  reject(error: unknown): void;
}

/** Commits submissions in batches: all that arrive during one commit are stored by the next. */
@Injectable()
export class SubmissionBatcher {
  private waiting: Entry[] = [];
  private flushing = false;

  constructor(
    private readonly database: Database,
    private readonly writer: SubmissionWriter,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly events: EventCenter,
  ) {}

  /** Resolves once the build is committed. */
  add(submission: Submission): Promise<AcceptedBuild> {
    return new Promise((resolve, reject) => {
      const size = sizeOf(submission);
      const tags = metadataEntries(submission.body.metadata).length;
      this.waiting.push({ submission, size: size + tags * TAG_BYTES, resolve, reject });
      if (!this.flushing) void this.flush();
    });
  }

  private async flush(): Promise<void> {
    this.flushing = true;
    while (this.waiting.length > 0) await this.storeBatch(this.takeBatch());
    this.flushing = false;
  }

  /** Takes the oldest submissions that fit in a batch. A tenant's submissions stay in their order. */
  private takeBatch(): Entry[] {
    const [batch, later]: [Entry[], Entry[]] = [[], []];
    const taken = new Map<string, number>();
    let bytes = 0;
    for (const entry of this.waiting) {
      const { tenant } = entry.submission.caller;
      const own = taken.get(tenant) ?? 0;
      const fits = batch.length < MAX_BUILDS && bytes < MAX_BYTES && own < TENANT_BYTES;
      (fits ? batch : later).push(entry);
      if (!fits) continue;
      taken.set(tenant, own + entry.size);
      bytes += entry.size;
    }
    this.waiting = later;
    return batch;
  }

  private async storeBatch(batch: Entry[]): Promise<void> {
    try {
      const outcomes = await this.commit(batch.map(({ submission }) => submission));
      const builds: AcceptedBuild['build'][] = [];
      outcomes.forEach((outcome, index) => {
        if (outcome instanceof Problem) return batch[index]?.reject(outcome);
        builds.push(outcome.build);
        if (!outcome.replayed) this.events.record('metric.accepted', { tenant: outcome.build.tenant });
        batch[index]?.resolve(outcome);
      });
      if (builds.length > 0) this.events.emit('build.received', buildsReceivedPayload(builds));
    } catch (error) {
      // One submission that can't be stored must not fail the others.
      if (batch.length > 1 && !isDatabaseUnavailable(error)) for (const entry of batch) await this.storeBatch([entry]);
      else for (const entry of batch) entry.reject(error);
    }
  }

  /** Every build has a unique key, so storing a batch again makes no second build. */
  private async commit(submissions: Submission[]): Promise<(AcceptedBuild | Problem)[]> {
    let unconfirmed: { error: CommitUnconfirmed; until: number } | undefined;
    for (let tries = 1; ; tries++) {
      try {
        const config = await this.schedulingConfig.current();
        return await this.database.transaction((tx) => this.writer.store(tx, config, submissions, tries > 1));
      } catch (error) {
        if (error instanceof CommitUnconfirmed) unconfirmed ??= { error, until: performance.now() + CONFIRM_MS };
        if (isDuplicate(error) && tries < 5) continue;
        if (!unconfirmed || performance.now() > unconfirmed.until) throw unconfirmed?.error ?? error;
        await delay(100);
      }
    }
  }
}
