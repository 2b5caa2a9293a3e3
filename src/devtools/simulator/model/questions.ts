import { createHash, randomUUID } from 'node:crypto';
import type { Cancel } from '../clock';
import { Interruption, type RunThread, type Whom } from '../execution/run-thread';
import type { Jenkins } from './jenkins';
import type { QueueItem } from './queue';
import type { Run } from './run';

export interface RunName {
  job: string;
  number: number;
  marker: string;
}

export interface QuestionReply {
  state: string;
  log?: string;
  fail?: string;
  value?: unknown;
}

export interface Question {
  step: string;
  args: object;
  /** At a first stop, the step waits on until the scheduler has ended what it began. */
  defersStop?: boolean;
  /** Whether the step stops waiting at this reply. One with `fail` always ends the wait. */
  endsWait(reply: QuestionReply, stopped: boolean): boolean;
}

export interface OpenQuestion extends Question {
  thread: RunThread;
  stoppedBy?: Interruption;
  /** Absent once the step has stopped waiting. */
  resolve?: (reply: QuestionReply) => void;
}

/** Plays the hook's part `questions` in one Jenkins process. */
export class Questions {
  private readonly polls = new Set<() => void>();
  private noticePending = false;

  constructor(private readonly jenkins: Jenkins) {}

  /** Waits for the scheduler. The question stays listed until `goOn` has dealt with the reply that ended the wait. */
  async ask<T>(
    run: Run,
    thread: RunThread,
    question: Question,
    goOn: (reply: QuestionReply, stoppedBy?: Interruption) => Promise<T>,
  ): Promise<T> {
    const id = thread.once(() => randomUUID());
    const open: OpenQuestion = { ...question, thread };
    run.questions.set(id, open);
    this.changed();
    const wait = () =>
      thread.wait<QuestionReply>((resolve) => {
        open.resolve = resolve;
        return () => (open.resolve = undefined);
      }, 'scheduler');
    try {
      const reply = await wait().catch((error: unknown) => {
        if (!question.defersStop || !(error instanceof Interruption) || error.options.forced) throw error;
        open.stoppedBy = error;
        this.changed();
        return wait();
      });
      return await goOn(reply, open.stoppedBy);
    } finally {
      run.questions.delete(id);
      this.changed();
    }
  }

  /** Answers as soon as the digest differs from `after`, or else when `waitMs` is over. */
  list({
    after,
    waitMs = 0,
    runs = [],
  }: {
    after?: string | null;
    waitMs?: number;
    runs?: RunName[];
  }): Promise<object> {
    return new Promise((resolve) => {
      const check = (timeIsUp = false) => {
        const listing = this.listing(runs);
        if (listing.digest === after && !timeIsUp) return;
        cancelTimer();
        this.polls.delete(check);
        resolve(listing);
      };
      const cancelTimer: Cancel = this.jenkins.lifetime.after(waitMs, () => check(true));
      this.polls.add(check);
      check(waitMs <= 0);
    });
  }

  reply({ id, reply, ...name }: RunName & { id: string; reply: QuestionReply }): { taken: boolean } {
    const run = this.jenkins.hookParts.run(name);
    const question = run && !run.finished && !run.loading ? run.questions.get(id) : undefined;
    if (!run || !question) return { taken: false };
    const told = (run.record.told ??= {});
    if (told[id] === reply.state) return { taken: true };
    if (reply.log) run.say(reply.log);
    if (question.resolve && (reply.fail || question.endsWait(reply, question.stoppedBy !== undefined)))
      question.resolve(reply);
    else if (reply.fail)
      question.thread.interrupt(new Interruption(reply.fail, 'FAILURE', 'script', { reportAtEnd: true }));
    told[id] = reply.state;
    run.save();
    this.changed();
    return { taken: true };
  }

  /** Whether the hook adds an executor for this item, because those who hold the others may be waiting for it. */
  addsExecutorFor({ part, causes, parameters }: QueueItem): boolean {
    const { node, hookParts } = this.jenkins;
    if (node.offline || node.busyExecutors.size === 0) return false;
    for (const executor of node.busyExecutors) {
      const holder = executor.run ?? executor.part?.run;
      if (!holder || !onlyWaits(holder, ['scheduler'])) return false;
    }
    return hookParts.serves('questions', part?.run.record ?? { causes, parameters });
  }

  /** Call it when a listing may have changed. It looks once the scripts have gone as far as they can. */
  changed(): void {
    if (this.noticePending) return;
    this.noticePending = true;
    this.jenkins.lifetime.after(0, () => {
      this.noticePending = false;
      for (const check of this.polls) check();
      if ([...this.jenkins.runs.active].some(({ questions }) => questions.size > 0)) this.jenkins.queue.maintain();
    });
  }

  private listing(named: RunName[]) {
    const { hookParts, runs: manager } = this.jenkins;
    const open = [...manager.active].flatMap((run) => {
      const marker = hookParts.markerOf(run.record);
      return marker ? { job: run.job.fullName, number: run.number, marker, ...this.stateOf(run) } : [];
    });
    const isOpen = ({ number, marker }: RunName) => open.some((run) => run.number === number && run.marker === marker);
    const ended = named
      .filter((name) => !isOpen(name))
      .map(({ job, number, marker }) => ({ job, number, marker, state: 'ended', waits: null, questions: [] }));
    const runs = [...open, ...ended];
    return { digest: createHash('sha256').update(JSON.stringify(runs)).digest('hex'), runs };
  }

  private stateOf(run: Run) {
    if (run.loading) return { state: 'loading', waits: null, questions: [] };
    const inside = [...this.jenkins.node.busyExecutors].some((it) => (it.run ?? it.part?.run) === run);
    const place = inside ? 'inside' : run.thread.awaited.includes('executor') ? null : 'outside';
    return {
      state: 'running',
      waits: onlyWaits(run, ['scheduler', 'person']) ? place : null,
      jobProperties: run.job.properties.map(({ name }) => name),
      questions: [...run.questions].map(([id, { step, args, stoppedBy }]) => ({
        id,
        step,
        args,
        told: run.record.told?.[id] ?? null,
        stopped: stoppedBy !== undefined,
      })),
    };
  }
}

/** Whether no branch of the run works, and some branch waits for one of these. */
function onlyWaits({ thread: { awaited } }: Run, wanted: Whom[]): boolean {
  return !awaited.includes(undefined) && wanted.some((whom) => awaited.includes(whom));
}
