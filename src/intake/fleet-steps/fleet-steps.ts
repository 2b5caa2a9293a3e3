import { Injectable } from '@nestjs/common';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { ListedQuestion, MarkedRun } from '../../jenkins/client/question-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { RetryItem } from '../../platform/loops/retries';
import { oneLine } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import { type FleetStep, type Question, type Reply, StepFailure } from './fleet-step';
import { IdleAttempts, unanswered } from './idle-attempts';
import { LastingFailures } from './lasting-failures';
import { QuestionRecords, type SeenQuestion } from './question-records';
import { QuestionWatcher } from './question-watcher';
import type { OpenRow } from './questions.queries';
import { QuestionsRepository } from './questions.repository';

/** How far this term has got with a question. */
interface Progress {
  begun?: true;
  failure?: Reply;
}

const failure = (why: string): Reply => ({ state: 'failed', fail: why });
const ourFailure = (why: string) => failure(`Jenkins Scheduler: ${why}`);

const runOf = ({ job, executionNumber: number, marker }: OpenRow): MarkedRun => ({ job, number, marker });

const questionOf = ({ row, listed }: SeenQuestion): Question => ({
  ...row,
  told: listed?.told ?? null,
  stopped: listed?.stopped ?? false,
  heard: listed !== undefined && ['starting', 'running'].includes(row.attemptStatus),
});

/**
 * Answers the steps of running builds. Each run of its loop goes by state alone: it closes the questions that have ended,
 * begins the new ones, and sends each reply that a step has yet to take. So any leader can do the next.
 */
@Injectable()
export class FleetSteps {
  private readonly steps = new Map<string, FleetStep>();
  /** By the question's id. */
  private readonly progress = new PerTerm(() => new Map<number, Progress>());
  /** The questions, as listed, whose reply is on its way. */
  private readonly sending = new PerTerm(() => new Set<string>());
  /** By the question's id, why its reply doesn't arrive. */
  private readonly undelivered = new PerTerm(() => new LastingFailures<number>());
  private readonly loop: Loop;
  /** Whether any question was open at the last look. */
  hasOpen = false;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly watcher: QuestionWatcher,
    private readonly records: QuestionRecords,
    private readonly questions: QuestionsRepository,
    private readonly idleAttempts: IdleAttempts,
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly versions: JobVersionsService,
    private readonly fleet: FleetService,
  ) {
    this.loop = loops.onLeader({ name: 'answering steps', item: 'question', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    watcher.onChange = this.loop.wake;
    for (const name of ['build.execute', 'build.ended'] as const) events.on(name, () => this.hasOpen && this.wake());
  }

  register<Args>(step: FleetStep<Args>): void {
    this.steps.set(step.name, step);
  }

  /** For when a reply may have changed. */
  wake(): void {
    this.loop.wake();
  }

  private async runOnce(term: Term): Promise<void> {
    const listings = this.watcher.listings(term);
    const { seen, refused } = await this.records.compare(term, listings);
    this.hasOpen = seen.length > 0;
    for (const { controllerId, run, listed, why } of refused)
      if (!this.steps.get(listed.step)?.needsNoReply?.(listed.told))
        this.send(term, controllerId, run, listed, ourFailure(why));
    // Ends come first, so that a step finds free what the step before it held.
    for (const each of seen)
      if (each.hasEnded) await this.loop.attempt({ id: each.row.id }, () => this.close(term, each));
    const open = seen.filter(({ hasEnded }) => !hasEnded);
    for (const [controllerId, there] of groupBy(open, ({ row }) => row.controllerId))
      this.watcher.keep(term, controllerId, [...new Map(there.map(({ row }) => [row.attemptId, runOf(row)])).values()]);
    // On one Jenkins a superseded build is interrupted before the newer one goes on, so it never gets the lock that that leaves.
    for (const each of open) if (!each.row.owedInterruption) await this.beginIfNew(term, each);

    const replies = await this.repliesTo(term, open);
    const waiting = new Map<string, Waiting | undefined>();
    for (const { row, listed } of open) {
      const reply = replies.get(row.id);
      const cause = this.undelivered.of(term).causeOf(row.id);
      const stuck =
        cause === undefined ? undefined : unanswered(`the reply to its step ${row.step} doesn't arrive`, cause);
      waiting.set(row.marker, waiting.get(row.marker) ?? reply?.waiting ?? stuck);
      if (reply && listed && !row.owedInterruption)
        this.send(term, row.controllerId, runOf(row), listed, reply, row.id);
    }
    this.idleAttempts.update(term, listings, waiting);
  }

  private async close(term: Term, seen: SeenQuestion): Promise<void> {
    await term.transaction(async (tx) => {
      await this.questions.close(tx, seen.row.id);
      await this.steps.get(seen.row.step)?.end?.(tx, questionOf(seen));
    });
    this.progress.of(term).delete(seen.row.id);
    this.undelivered.of(term).clear(seen.row.id);
  }

  private async beginIfNew(term: Term, seen: SeenQuestion): Promise<void> {
    const { row, listed } = seen;
    if (listed?.args === undefined || this.progress.of(term).has(row.id)) return;
    await this.attemptFor(term, row.id, async () => {
      const step = this.steps.get(row.step);
      if (!step) throw new StepFailure(`Jenkins Scheduler has no step "${row.step}"`);
      if (listed.args === null)
        throw new StepFailure(`${row.step}: its arguments are over the limit of 4 MB, or are no plain values`);
      const args = step.args.safeParse(listed.args);
      const [issue] = args.error?.issues ?? [];
      if (issue) throw new StepFailure(`${row.step}: ${oneLine(`${issue.path.join('.')}: ${issue.message}`, 500)}`);
      const [build, attempt, controller] = [
        await this.builds.findOrFail(row.buildId),
        await this.attempts.findById(row.attemptId),
        await this.fleet.get(row.controllerId),
      ];
      if (!attempt || !controller) return;
      const version = await this.versions.get(build.versionId);
      await step.begin(term, questionOf(seen), args.data, { build, version, attempt, controller });
      this.progress.of(term).set(row.id, { begun: true });
    });
  }

  /** Work for one question. If it throws a `StepFailure`, or keeps failing, the step fails. */
  private attemptFor(term: Term, id: number, work: () => Promise<void>): Promise<void> {
    const fail = (reply: Reply) => {
      this.progress.of(term).set(id, { failure: reply });
      this.wake();
    };
    const item: RetryItem = { id, giveUp: (cause) => Promise.resolve(fail(ourFailure(`the step failed: ${cause}`))) };
    return this.loop.attempt(item, () =>
      work().catch((error: unknown) => {
        if (!(error instanceof StepFailure)) throw error;
        fail(failure(error.message));
      }),
    );
  }

  private async repliesTo(term: Term, open: SeenQuestion[]): Promise<Map<number, Reply>> {
    const progress = this.progress.of(term);
    const replies = new Map<number, Reply>();
    const begun = open.filter(({ row }) => progress.get(row.id)?.begun);
    for (const [name, asked] of groupBy(begun, ({ row }) => row.step)) {
      const found = await this.loop.attempt({ id: name }, () =>
        this.steps.get(name)?.replies(term, asked.map(questionOf)),
      );
      for (const [id, reply] of found ?? []) replies.set(id, reply);
    }
    for (const [id, { failure: reply }] of progress) if (reply) replies.set(id, reply);
    return replies;
  }

  /** Doesn't wait, so that a slow controller or a long `before` holds up no other question. */
  private send(term: Term, controllerId: number, run: MarkedRun, listed: ListedQuestion, reply: Reply, id = 0): void {
    const [sending, key] = [this.sending.of(term), `${run.marker} ${listed.id}`];
    if (reply.state === listed.told || sending.has(key)) return;
    sending.add(key);
    const { waiting: _shown, before, ...sent } = reply;
    const work = async () => {
      const controller = await this.fleet.get(controllerId);
      if (!controller) return;
      const client = this.fleet.client(controller);
      try {
        await before?.(client);
        if (!term.active || !(await client.questions.reply(run, listed.id, sent))) return;
      } catch (error) {
        // The next sweep tries again. An error of the hook's own would come again, and so counts against the step.
        if (!(error instanceof JenkinsError) || error.isHookFault) throw error;
        return this.undelivered.of(term).failed(id, error);
      }
      this.undelivered.of(term).clear(id);
      listed.told = reply.state;
      setImmediate(this.loop.wake);
    };
    void this.attemptFor(term, id, work)
      .catch(() => undefined)
      .finally(() => sending.delete(key));
  }
}
