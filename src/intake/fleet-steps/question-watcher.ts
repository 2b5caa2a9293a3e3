import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { hasFeature } from '../../fleet/hook/hook-features';
import { PollSchedule } from '../../health/poll-schedule';
import type { ListedRun, MarkedRun } from '../../jenkins/client/question-calls';
import { UnusableResponseError } from '../../jenkins/client/response-limits';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { markerPrefix } from '../../jenkins/syntax/marker';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import { Loops } from '../../platform/loops/loops';
import type { Retries } from '../../platform/loops/retries';
import { LastingFailures } from './lasting-failures';

/** A watch that nobody asks for again ends after this long. Polls ask every second. */
const KEPT_MS = 3000;
const PAUSE_AFTER_FAILURE_MS = 500;

interface Watch {
  /** On the monotonic clock. */
  until: number;
  /** Runs that are to be listed even if they are on no executor. */
  named: MarkedRun[];
  /** Undefined unless the last request got its answer. */
  runs?: ListedRun[];
}

const markersOf = (runs: ListedRun[] = []) =>
  runs.flatMap(({ marker, state }) => (state === 'ended' ? [] : marker)).join();

/** Holds a request open on each controller where a build may ask, which its hook answers as soon as anything changes. */
@Injectable()
export class QuestionWatcher {
  onChange = (): void => undefined;
  /** By controller id. */
  private readonly watches = new PerTerm(() => new Map<number, Watch>());
  private readonly failures = new PerTerm(() => new LastingFailures<number>());
  private readonly retries: Retries;

  constructor(
    loops: Loops,
    private readonly fleet: FleetService,
    private readonly polls: PollSchedule,
    private readonly installation: Installation,
  ) {
    this.retries = loops.retriesOnLeader({ name: 'watching for questions', item: 'the controller with id' });
  }

  /** Watches the controller for the next few seconds. The end of any of our runs there is then noticed at once. */
  keep(term: Term, controllerId: number, named?: MarkedRun[]): void {
    const watches = this.watches.of(term);
    const known = watches.get(controllerId);
    const watch = Object.assign(known ?? { named: [] }, { until: performance.now() + KEPT_MS }, named && { named });
    if (known) return;
    watches.set(controllerId, watch);
    // Not background work, for which a shutdown would wait.
    void this.retries
      .attempt({ id: controllerId }, () => this.follow(term, controllerId, watch))
      .catch(() => undefined)
      .finally(() => watches.delete(controllerId));
  }

  /** What each controller that answers lists now, by its id. */
  listings(term: Term): Map<number, ListedRun[]> {
    return new Map([...this.watches.of(term)].flatMap(([id, { runs }]) => (runs ? [[id, runs]] : [])));
  }

  /** Why the controller keeps giving no listing. */
  failureOf(term: Term, controllerId: number): string | undefined {
    return this.failures.of(term).causeOf(controllerId);
  }

  private async follow(term: Term, controllerId: number, watch: Watch): Promise<void> {
    const prefix = markerPrefix(this.installation.id);
    let after: string | null = null;
    /** By the question's id. They may be large, and are sent only once. */
    let args = new Map<string, unknown>();
    while (term.working && performance.now() < watch.until) {
      const controller = await this.fleet.get(controllerId);
      if (!controller || controller.state === 'down' || !hasFeature(controller, 'questions')) return;
      const earlier = watch.runs;
      try {
        const { digest, runs } = await this.fleet
          .client(controller)
          .questions.watch(after, watch.named, [...args.keys()]);
        this.failures.of(term).clear(controllerId);
        const [questions, known] = [runs.flatMap((run) => run.questions), args];
        if (digest === after && questions.every(({ id }) => known.has(id))) continue;
        for (const question of questions) if (question.args === undefined) question.args = known.get(question.id);
        args = new Map(questions.filter((it) => it.args !== undefined).map((it) => [it.id, it.args]));
        [after, watch.runs] = [digest, runs.filter(({ marker }) => marker.startsWith(prefix))];
        if (markersOf(earlier) !== markersOf(watch.runs)) this.polls.pollSoon(controllerId);
      } catch (error) {
        [after, watch.runs] = [null, undefined];
        this.failures.of(term).failed(controllerId, error);
        // A hook that keeps failing counts as a failure of the loop, which raises its alert.
        if (!(error instanceof JenkinsError) || error.isHookFault || error instanceof UnusableResponseError)
          throw error;
        await delay(PAUSE_AFTER_FAILURE_MS, undefined, { ref: false });
      }
      if (earlier || watch.runs) this.onChange();
    }
  }
}
