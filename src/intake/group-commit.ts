import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { Problem } from '../gateway/problem';
import { Database } from '../platform/database';
import { CommitUnconfirmed, isDatabaseAway, isDuplicate } from '../platform/sql';
import { arrivalOf } from '../queue/lane';
import { Rulebook } from '../queue/rulebook';
import { Acceptance, type Accepted } from './acceptance';
import type { Submission } from './submission';

const MAX_BUILDS = 500;
const MAX_CHARACTERS = 1_000_000;
/** How long a batch whose commit got no answer is tried again, to find out. */
const CONFIRM_MS = 3000;

interface Entry {
  submission: Submission;
  resolve(accepted: Accepted): void;
  reject(error: unknown): void;
}

/** Stores all the submissions that arrived during one commit in the next. */
@Injectable()
export class GroupCommit {
  private readonly waiting: Entry[] = [];
  private flushing = false;

  constructor(
    private readonly database: Database,
    private readonly acceptance: Acceptance,
    private readonly rulebook: Rulebook,
    private readonly events: EventCenter,
  ) {}

  /** Resolves once the build is committed. */
  add(submission: Submission): Promise<Accepted> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ submission, resolve, reject });
      if (!this.flushing) void this.flush();
    });
  }

  private async flush(): Promise<void> {
    this.flushing = true;
    while (this.waiting.length > 0) {
      let size = 0;
      const over = this.waiting.findIndex(
        ({ submission }, index) =>
          (size += JSON.stringify(submission.body).length) > MAX_CHARACTERS || index === MAX_BUILDS,
      );
      await this.settle(this.waiting.splice(0, over < 0 ? MAX_BUILDS : Math.max(over, 1)));
    }
    this.flushing = false;
  }

  private async settle(batch: Entry[]): Promise<void> {
    try {
      const outcomes = await this.commit(batch.map(({ submission }) => submission));
      const builds: Accepted['build'][] = [];
      outcomes.forEach((outcome, index) => {
        if (outcome instanceof Problem) return batch[index]?.reject(outcome);
        builds.push(outcome.build);
        if (!outcome.replayed) this.events.record('did.accept', { tenant: outcome.build.tenant });
        batch[index]?.resolve(outcome);
      });
      if (builds.length > 0) this.events.emit('build.received', arrivalOf(builds));
    } catch (error) {
      // One submission that can't be stored must not fail the others.
      if (batch.length > 1 && !isDatabaseAway(error)) for (const entry of batch) await this.settle([entry]);
      else for (const entry of batch) entry.reject(error);
    }
  }

  /** Every build has a unique key, so a batch can be stored again and doubles nothing. */
  private async commit(submissions: Submission[]): Promise<(Accepted | Problem)[]> {
    let unconfirmed: { error: CommitUnconfirmed; until: number } | undefined;
    for (let tries = 1; ; tries++) {
      try {
        const rules = await this.rulebook.current();
        return await this.database.transaction((tx) => this.acceptance.store(tx, rules, submissions, tries > 1));
      } catch (error) {
        if (error instanceof CommitUnconfirmed) unconfirmed ??= { error, until: performance.now() + CONFIRM_MS };
        if (isDuplicate(error) && tries < 5) continue;
        if (!unconfirmed || performance.now() > unconfirmed.until) throw unconfirmed?.error ?? error;
        await delay(100);
      }
    }
  }
}
