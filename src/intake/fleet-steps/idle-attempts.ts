import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import type { StepFollower, StepsState } from '../../execution/attempts/step-follower';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { hasFeature } from '../../fleet/hook/hook-features';
import { PollSchedule } from '../../health/poll-schedule';
import type { ListedRun } from '../../jenkins/client/question-calls';
import { orderRulesAmong } from '../../jenkins/job-xml/facts/order-rules';
import { mayAsk } from '../../jobs/feature-fit';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import { QuestionWatcher } from './question-watcher';

const WORKING: StepsState = { isIdle: false, waiting: undefined, orderRules: [] };

/** Knows which attempts only wait, and for what. The poll that follows a change stores that with the attempt. */
@Injectable()
export class IdleAttempts implements StepFollower {
  /** By marker. */
  private readonly states = new PerTerm(() => new Map<string, StepsState>());

  constructor(
    private readonly watcher: QuestionWatcher,
    private readonly versions: JobVersionsService,
    private readonly polls: PollSchedule,
  ) {}

  async observe(term: Term, controller: Controller, open: OpenAttempt[]): Promise<void> {
    if (!hasFeature(controller, 'questions')) {
      for (const { marker, idleExecutors } of open)
        if (idleExecutors !== null) this.states.of(term).set(marker, WORKING);
      return;
    }
    for (const { versionId } of open)
      if (mayAsk(await this.versions.get(versionId))) return this.watcher.keep(term, controller.id);
  }

  stateOf(term: Term, { marker }: OpenAttempt): StepsState | undefined {
    return this.states.of(term).get(marker);
  }

  /** `waiting` is by marker. */
  update(term: Term, listings: Map<number, ListedRun[]>, waiting: Map<string, Waiting>): void {
    const states = this.states.of(term);
    const earlier = new Map(states);
    states.clear();
    for (const [controllerId, runs] of listings)
      for (const { marker, state, waits, jobProperties } of runs) {
        if (state !== 'running') continue;
        // An executor is lent only for the fleet's own waits. A person answers whatever else runs.
        const now = {
          isIdle: waits === 'outside' || (waits === 'inside' && waiting.has(marker)),
          waiting: waiting.get(marker),
          orderRules: orderRulesAmong(jobProperties ?? []),
        };
        states.set(marker, now);
        if (!isDeepStrictEqual(now, earlier.get(marker) ?? WORKING)) this.polls.pollSoon(controllerId);
      }
  }
}
