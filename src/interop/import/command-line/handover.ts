import { mapConcurrently } from '../../../cli/commands/import/progress-bar';
import type { JobLink } from './job-links';

/** One look at the side that is left is trusted for this many jobs. */
const PER_LOOK = 20;

export interface JobActivity {
  waiting: boolean;
  running: boolean;
  /** Closing the job would break the build that runs. */
  mustStayEnabled?: boolean;
}

/** The two sides of a handover. Each step may be repeated. */
export interface HandoverSides {
  /** What the jobs are doing on the side that they leave, in their order. */
  activityOf(names: string[]): Promise<JobActivity[]>;
  /** It takes no more builds on that side. */
  disableOnOldSide(name: string): Promise<void>;
  /** It builds on the other side. */
  enableOnNewSide(name: string): Promise<void>;
  /** Returns the words for an error that is about one job alone, and throws any other. */
  describeJobError(error: unknown): string;
}

interface Job {
  name: string;
  state: 'open' | 'closed' | 'idle' | 'done' | 'failed';
  upstream: Job[];
  downstream: Job[];
  /** What it waits for, or why it failed. */
  note?: string;
}

const isQuiet = ({ state }: Job) => state !== 'open' && state !== 'closed';
const isOver = ({ state }: Job) => state === 'done' || state === 'failed';

/**
 * Moves jobs from one side to the other so that no job builds on both at once, and no chain of builds is cut. A job is
 * closed once those upstream of it are quiet and nothing of it waits. It is opened once it is quiet itself and those
 * downstream of it are open.
 */
export class Handover {
  private readonly jobs: Job[];

  constructor(
    names: string[],
    links: JobLink[],
    private readonly sides: HandoverSides,
    private readonly dropWaiting = false,
  ) {
    this.jobs = names.map((name) => ({ name, state: 'open', upstream: [], downstream: [] }));
    const named = new Map(this.jobs.map((job) => [job.name, job]));
    for (const [up, down] of links.map((link) => link.map((name) => named.get(name)))) {
      // Steps can start jobs in a circle, which has to be entered somewhere.
      if (!up || !down || reaches(down, up)) continue;
      up.downstream.push(down);
      down.upstream.push(up);
    }
  }

  get finished(): boolean {
    return this.jobs.every(isOver);
  }

  /** The jobs that hold the rest up, as "team/app runs". */
  get awaited(): string[] {
    return this.jobs.flatMap((job) => (!isQuiet(job) && job.note ? `${job.name} ${job.note}` : []));
  }

  get results(): { name: string; state: Job['state']; note?: string }[] {
    return this.jobs.map(({ name, state, note }) => ({ name, state, note }));
  }

  /** Goes as far as it can without waiting. */
  async advance(): Promise<void> {
    const states = () => this.jobs.map(({ state }) => state).join();
    for (let before = ''; before !== states();) {
      before = states();
      // Chosen before the look, so that a build which an upstream job queued as it ended is in it.
      const due = this.jobs.filter((job) => !isQuiet(job) && job.upstream.every(isQuiet));
      for (let from = 0; from < due.length; from += PER_LOOK) await this.step(due.slice(from, from + PER_LOOK));
      await this.openReady(this.jobs);
    }
  }

  /** Looks twice, so that a job with nothing to wait for is closed for a moment only. */
  private async step(jobs: Job[]): Promise<void> {
    await this.withLook(
      jobs.filter(({ state }) => state === 'open'),
      async (job, { waiting, mustStayEnabled: needsOpen }) => {
        if (needsOpen) job.note = 'runs';
        else if (waiting && !this.dropWaiting) job.note = 'has a build in the queue';
        else await this.move(job, 'closed', () => this.sides.disableOnOldSide(job.name));
      },
    );
    await this.withLook(
      jobs.filter(({ state }) => state === 'closed'),
      async (job, { running }) => {
        // What slipped into the queue of a closed job never starts.
        if (running) job.note = 'runs';
        else job.state = 'idle';
      },
    );
    await this.openReady(jobs);
  }

  private async withLook(jobs: Job[], work: (job: Job, busy: JobActivity) => Promise<void>): Promise<void> {
    if (jobs.length === 0) return;
    const busy = await this.sides.activityOf(jobs.map(({ name }) => name));
    await mapConcurrently([...jobs.entries()], ([index, job]) => work(job, busy[index] as JobActivity));
  }

  private async openReady(jobs: Job[]): Promise<void> {
    const ready = jobs.filter((job) => job.state === 'idle' && job.downstream.every(isOver));
    await mapConcurrently(ready, (job) => this.move(job, 'done', () => this.sides.enableOnNewSide(job.name)));
  }

  private async move(job: Job, state: Job['state'], work: () => Promise<void>): Promise<void> {
    try {
      await work();
      Object.assign(job, { state, note: undefined });
    } catch (error) {
      Object.assign(job, { state: 'failed', note: this.sides.describeJobError(error) });
    }
  }
}

function reaches(from: Job, to: Job): boolean {
  const seen = new Set([from]);
  for (const job of seen) for (const next of job.downstream) seen.add(next);
  return seen.has(to);
}
