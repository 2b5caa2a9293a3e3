import type { JobNamePair } from './job-links';
import { mapConcurrently } from './map-concurrently';

/** One reading of the old side's activity is trusted for this many jobs. */
const JOBS_PER_ACTIVITY_CHECK = 20;

export interface JobActivity {
  waiting: boolean;
  running: boolean;
  /** Disabling the job would break the build that runs. */
  mustStayEnabled?: boolean;
}

/** The old and the new side of a handover. Each step may be repeated. */
export interface HandoverSides {
  /** What the jobs are doing on the old side, in the order of `names`. */
  activityOf(names: string[]): Promise<JobActivity[]>;
  disableOnOldSide(name: string): Promise<void>;
  enableOnNewSide(name: string): Promise<void>;
  /** Returns the message of an error that is about one job alone, and throws any other error. */
  describeJobError(error: unknown): string;
}

interface JobInHandover {
  name: string;
  /** The first three are its states on the old side. `idle` is disabled with no build running. */
  state: 'enabled' | 'disabled' | 'idle' | 'done' | 'failed';
  upstream: JobInHandover[];
  downstream: JobInHandover[];
  /** What the job waits for, or why it failed. */
  note?: string;
}

const isIdle = ({ state }: JobInHandover) => state !== 'enabled' && state !== 'disabled';
const isOver = ({ state }: JobInHandover) => state === 'done' || state === 'failed';

/**
 * Moves jobs from one side to the other so that no job builds on both at once, and no chain of builds is cut. A job is
 * disabled on the old side once the jobs upstream of it are idle and none of its builds waits. It is enabled on the new
 * side once it is idle itself and the jobs downstream of it are enabled there.
 */
export class Handover {
  private readonly jobs: JobInHandover[];

  constructor(
    names: string[],
    links: JobNamePair[],
    private readonly sides: HandoverSides,
    private readonly dropWaiting = false,
  ) {
    this.jobs = names.map((name) => ({ name, state: 'enabled', upstream: [], downstream: [] }));
    const named = new Map(this.jobs.map((job) => [job.name, job]));
    for (const [up, down] of links.map((link) => link.map((name) => named.get(name)))) {
      // Pipeline steps can start jobs in a cycle. The link that would close a cycle is ignored.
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

  /** Takes every job as far as it can go without waiting. */
  async advance(): Promise<void> {
    const states = () => this.jobs.map(({ state }) => state).join();
    for (let before = ''; before !== states();) {
      before = states();
      // Chosen before the activity is read, so that the reading shows a build that an upstream job queued as it ended.
      const due = this.jobs.filter((job) => !isIdle(job) && job.upstream.every(isIdle));
      for (let from = 0; from < due.length; from += JOBS_PER_ACTIVITY_CHECK)
        await this.step(due.slice(from, from + JOBS_PER_ACTIVITY_CHECK));
      await this.enableReady(this.jobs);
    }
  }

  /**
   * Reads the activity before and after disabling, so that a job with nothing to wait for is disabled only for a
   * moment.
   */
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
        // A build that slipped into the queue of a disabled job never starts, so only running builds count.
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
