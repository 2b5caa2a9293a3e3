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
import { hookUsesOf, mayAsk, missingFeature } from '../../jobs/feature-fit';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import { oneLine } from '../../platform/text/words';
import { QuestionWatcher } from './question-watcher';

const WORKING: StepsState = { isIdle: false, waiting: undefined, orderRules: [] };

export const unanswered = (what: string, cause: string): Waiting => ({
  reason: 'step_unanswered',
  message: `${what}: ${cause}. It is tried again. Check the scheduler's permissions there, and look for "Jenkins Scheduler" in that Jenkins' log`,
});

/** Knows which attempts only wait, and for what. The poll that follows a change stores that with the attempt. */
@Injectable()
export class IdleAttempts implements StepFollower {
  /** By marker. */
  private readonly states = new PerTerm(() => new Map<string, StepsState>());
  /** The markers of the attempts that have an open question. */
  private readonly asking = new PerTerm(() => new Set<string>());
  /** By controller id and marker, the attempts on a controller that lists nothing. */
  private readonly unheard = new PerTerm(() => new Map<number, Map<string, StepsState>>());

  constructor(
    private readonly watcher: QuestionWatcher,
    private readonly versions: JobVersionsService,
    private readonly polls: PollSchedule,
  ) {}

  async observe(term: Term, controller: Controller, open: OpenAttempt[]): Promise<void> {
    if (hasFeature(controller, 'questions') && (await this.mayAnyAsk(open))) this.watcher.keep(term, controller.id);
    if (hasFeature(controller, 'questions') && !this.watcher.failureOf(term, controller.id)) {
      this.unheard.of(term).delete(controller.id);
      return;
    }
    // Nothing tells when such a build goes on, so it takes its slot back.
    const waiting = this.whyUnheard(term, controller);
    const states = new Map<string, StepsState>();
    for (const { marker, versionId } of open) {
      const uses = hookUsesOf(await this.versions.get(versionId));
      const mayWait = this.asking.of(term).has(marker) || uses?.parts.includes('questions');
      states.set(marker, mayWait ? { ...WORKING, waiting } : WORKING);
    }
    this.unheard.of(term).set(controller.id, states);
  }

  stateOf(term: Term, { controllerId, marker }: OpenAttempt): StepsState | undefined {
    return this.unheard.of(term).get(controllerId)?.get(marker) ?? this.states.of(term).get(marker);
  }

  /** `waiting` has the marker of each attempt with an open question. */
  update(term: Term, listings: Map<number, ListedRun[]>, waiting: Map<string, Waiting | undefined>): void {
    const asking = this.asking.of(term);
    asking.clear();
    for (const marker of waiting.keys()) asking.add(marker);
    const states = this.states.of(term);
    const earlier = new Map(states);
    states.clear();
    for (const [controllerId, runs] of listings)
      for (const { marker, state, waits, problem, jobProperties } of runs) {
        if (state !== 'running' && !problem) continue;
        const now = {
          // An executor is lent only for the fleet's own waits. A person answers whatever else runs.
          isIdle: waits === 'outside' || (waits === 'inside' && waiting.get(marker) !== undefined),
          waiting: problem ? unanswered("the hook can't read its steps", oneLine(problem, 300)) : waiting.get(marker),
          orderRules: orderRulesAmong(jobProperties ?? []),
        };
        states.set(marker, now);
        if (!isDeepStrictEqual(now, earlier.get(marker) ?? WORKING)) this.polls.pollSoon(controllerId);
      }
  }

  private async mayAnyAsk(open: OpenAttempt[]): Promise<boolean> {
    for (const { versionId } of open) if (mayAsk(await this.versions.get(versionId))) return true;
    return false;
  }

  /** Undefined while the hook has yet to be loaded. */
  private whyUnheard(term: Term, controller: Controller): Waiting | undefined {
    const what = `a step that asks the scheduler gets no answer on ${controller.name}`;
    const feature = missingFeature(controller, 'questions');
    if (feature) return { reason: 'missing_feature', message: `${what}, as ${feature.problem}. ${feature.cure}` };
    const cause = hasFeature(controller, 'questions') && this.watcher.failureOf(term, controller.id);
    return cause ? unanswered(what, cause) : undefined;
  }
}
