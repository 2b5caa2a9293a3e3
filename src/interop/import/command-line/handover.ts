import type { JobLink } from './job-links';
import { mapConcurrently } from './map-concurrently';

/** One look at the side that is left is trusted for this many jobs. */
const JOBS_PER_ACTIVITY_CHECK = 20;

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

interface JobInHandover {
  name: string;
  state: 'enabled' | 'disabled' | 'idle' | 'done' | 'failed';
  upstream: JobInHandover[];
  downstream: JobInHandover[];
  /** What it waits for, or why it failed. */
  note?: string;
}

const isIdle = ({ state }: JobInHandover) => state !== 'enabled' && state !== 'disabled';
const isOver = ({ state }: JobInHandover) => state === 'done' || state === 'failed';

/**
 * Moves jobs from one side to the other so that no job builds on both at once, and no chain of builds is cut. A job is
 * closed once those upstream of it are quiet and nothing of it waits. It is opened once it is quiet itself and those
 * downstream of it are open.
 */
export class Handover {
  private readonly jobs: JobInHandover[];

  constructor(
    names: string[],
    links: JobLink[],
    private readonly sides: HandoverSides,
    private readonly dropWaiting = false,
  ) {
    this.jobs = names.map((name) => ({ name, state: 'enabled', upstream: [], downstream: [] }));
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
    return this.jobs.flatMap((job) => (!isIdle(job) && job.note ? `${job.name} ${job.note}` : []));
  }

  get results(): { name: string; state: JobInHandover['state']; note?: string }[] {
    return this.jobs.map(({ name, state, note }) => ({ name, state, note }));
  }

  /** Goes as far as it can without waiting. */
  async advance(): Promise<void> {
    const states = () => this.jobs.map(({ state }) => state).join();
    for (let before = ''; before !== states();) {
      before = states();
      // Chosen before the look, so that a build which an upstream job queued as it ended is in it.
      const due = this.jobs.filter((job) => !isIdle(job) && job.upstream.every(isIdle));
      for (let from = 0; from < due.length; from += JOBS_PER_ACTIVITY_CHECK)
        await this.step(due.slice(from, from + JOBS_PER_ACTIVITY_CHECK));
      await this.enableReady(this.jobs);
    }
  }

  /** Looks twice, so that a job with nothing to wait for is closed for a moment only. */
  private async step(jobs: JobInHandover[]): Promise<void> {
    await this.withActivity(
      jobs.filter(({ state }) => state === 'enabled'),
      async (job, { waiting, mustStayEnabled }) => {
        if (mustStayEnabled) job.note = 'runs';
        else if (waiting && !this.dropWaiting) job.note = 'has a build in the queue';
        else await this.transition(job, 'disabled', () => this.sides.disableOnOldSide(job.name));
      },
    );
    await this.withActivity(
      jobs.filter(({ state }) => state === 'disabled'),
      async (job, { running }) => {
        // What slipped into the queue of a closed job never starts.
        if (running) job.note = 'runs';
        else job.state = 'idle';
      },
    );
    await this.enableReady(jobs);
  }

  private async withActivity(
    jobs: JobInHandover[],
    work: (job: JobInHandover, activity: JobActivity) => Promise<void>,
  ): Promise<void> {
    if (jobs.length === 0) return;
    const activity = await this.sides.activityOf(jobs.map(({ name }) => name));
    await mapConcurrently([...jobs.entries()], ([index, job]) => work(job, activity[index] as JobActivity));
  }

  private async enableReady(jobs: JobInHandover[]): Promise<void> {
    const ready = jobs.filter((job) => job.state === 'idle' && job.downstream.every(isOver));
    await mapConcurrently(ready, (job) => this.transition(job, 'done', () => this.sides.enableOnNewSide(job.name)));
  }

  private async transition(
    job: JobInHandover,
    state: JobInHandover['state'],
    work: () => Promise<void>,
  ): Promise<void> {
    try {
      await work();
      Object.assign(job, { state, note: undefined });
    } catch (error) {
      Object.assign(job, { state: 'failed', note: this.sides.describeJobError(error) });
    }
  }
}

function reaches(from: JobInHandover, to: JobInHandover): boolean {
  const seen = new Set([from]);
  for (const job of seen) for (const next of job.downstream) seen.add(next);
  return seen.has(to);
}
