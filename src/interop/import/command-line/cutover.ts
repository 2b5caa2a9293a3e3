import { EXIT } from '../../../platform/commands/failure';
import type { ConflictFlags } from './conflict-flags';
import type { HandoverSides, JobActivity } from './handover';
import { type FilterFlags, normalizedNameKey } from './job-filter';
import type { JobNamePair } from './job-links';
import { type SourceFlags, UnreadableJob } from './job-source';
import type { LiveJenkinsSource } from './live-jenkins-source';
import type { MapWithProgress } from './map-concurrently';
import type { ListedImport, SchedulerClient } from './scheduler-client';

export interface CutoverOptions extends SourceFlags, FilterFlags, ConflictFlags {
  /** The name under which the source is a controller of the fleet, if its jobs are to be taken over in place. */
  adopt?: string;
  force?: boolean;
  dryRun?: boolean;
}

export interface CutoverPlan {
  /** The jobs that will be handed over. */
  going: string[];
  links: JobNamePair[];
  /** The chosen jobs that stay where they are. If that is not `expected`, the command exits as partly done. */
  left: { name: string; note: string; expected: boolean }[];
  /** Each of these stops the whole cut-over, unless it is forced. */
  objections: string[];
}

/** One direction of a cut-over: it plans which jobs go, and gives `Handover` the steps for each job. */
export abstract class Cutover implements HandoverSides {
  /** What the user should know about a job that was handed over, by the job's name. */
  readonly remarks = new Map<string, string>();
  /** A job was handed over, but not everything that was asked for could be done. */
  partlyDone = false;

  constructor(
    protected readonly scheduler: SchedulerClient,
    protected readonly withProgress: MapWithProgress,
    protected readonly source: LiveJenkinsSource,
    protected readonly flags: CutoverOptions,
  ) {}

  abstract plan(patterns: string[]): Promise<CutoverPlan>;
  abstract activityOf(names: string[]): Promise<JobActivity[]>;
  abstract disableOnOldSide(name: string): Promise<void>;
  abstract enableOnNewSide(name: string): Promise<void>;

  describeJobError(error: unknown): string {
    const aboutOneJob: number[] = [EXIT.invalid, EXIT.conflict, EXIT.notFound];
    if (error instanceof UnreadableJob || (this.scheduler.isRefusal(error) && aboutOneJob.includes(error.exitCode)))
      return error.message;
    throw error;
  }

  /** The imported jobs, by `normalizedNameKey` of their names at the source. */
  protected async importsByName(): Promise<Map<string, ListedImport>> {
    return new Map((await this.scheduler.listImports()).map((listed) => [normalizedNameKey(listed.name), listed]));
  }

  protected async stateAtSource(name: string) {
    const state = await this.source.ask(({ items }) => items.jobState(name));
    if (!state) throw new UnreadableJob('It is no longer at the source.');
    return state;
  }
}
