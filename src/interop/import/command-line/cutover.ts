import { type ApiClient, route } from '../../../cli/client/api-client';
import { ApiError } from '../../../cli/client/api-error';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../../cli/client/connection';
import type { ConflictFlags } from '../../../cli/commands/import/import-flags';
import type { WaitOptions } from '../../../cli/flags/wait-flags';
import { EXIT } from '../../../platform/commands/failure';
import type { MoveDto, MovePage, StageBody } from '../import.dto';
import type { HandoverSides, JobActivity } from './handover';
import { type FilterFlags, normalizedNameKey } from './job-filter';
import type { JobLink } from './job-links';
import { type SourceFlags, UnreadableJob } from './job-source';
import type { LiveJenkinsSource } from './live-jenkins-source';

export interface CutoverFlags extends SourceFlags, FilterFlags, ConflictFlags, WaitOptions {
  all?: boolean;
  undo?: boolean;
  adopt?: string;
  force?: boolean;
  dropQueued?: boolean;
  dryRun?: boolean;
}

export type ListedImport = MovePage['items'][number];

export interface CutoverPlan {
  going: string[];
  links: JobLink[];
  /** The chosen jobs that don't go, and whether that is as wanted. */
  left: { name: string; note: string; fine: boolean }[];
  /** Each stops the whole switch, unless it is forced. */
  objections: string[];
}

/** One direction of a cut-over. */
export abstract class Cutover implements HandoverSides {
  /** What a person should know of a job that went, by its name. */
  readonly remarks = new Map<string, string>();
  /** A job went, but not all was done that was asked for. */
  partlyDone = false;

  constructor(
    protected readonly api: ApiClient,
    protected readonly source: LiveJenkinsSource,
    protected readonly flags: CutoverFlags,
  ) {}

  abstract plan(patterns: string[]): Promise<CutoverPlan>;
  abstract activityOf(names: string[]): Promise<JobActivity[]>;
  abstract disableOnOldSide(name: string): Promise<void>;
  abstract enableOnNewSide(name: string): Promise<void>;

  describeJobError(error: unknown): string {
    const aboutOneJob: number[] = [EXIT.invalid, EXIT.conflict, EXIT.notFound];
    if (error instanceof UnreadableJob || (error instanceof ApiError && aboutOneJob.includes(error.exitCode)))
      return error.message;
    throw error;
  }

  /** By `keyOf` their names at the source. */
  protected async imported(): Promise<Map<string, ListedImport>> {
    const { items } = await this.api.list<MovePage>('/imports', {}, Infinity, this.flags.retryFor);
    return new Map(items.map((move) => [normalizedNameKey(move.name), move]));
  }

  /** Fails unless the controller answers, and the token is an operator's. */
  protected async checkController(name: string): Promise<void> {
    await this.api.get(route`/controllers/${name}/copies`, { timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS });
  }

  protected enterStage(name: string, body: Partial<StageBody>): Promise<MoveDto> {
    return this.api.post<MoveDto>(route`/imports/${name}/stage`, { body, retryFor: this.flags.retryFor });
  }

  protected async standing(name: string) {
    const standing = await this.source.ask(({ items }) => items.jobState(name));
    if (!standing) throw new UnreadableJob('It is no longer at the source.');
    return standing;
  }
}
